package measure

import (
	jsonv1 "encoding/json"
	"encoding/json/v2"
	"fmt"
	"os"
)

// durationsAsNanoseconds is required because json/v2 has no default format for time.Duration.
var durationsAsNanoseconds = jsonv1.FormatDurationAsNano(true)

// SaveResults writes results, the raw data from which a report is computed, to path as JSON.
func SaveResults[T fmt.Stringer](path string, results T) error {
	content, err := json.Marshal(results, durationsAsNanoseconds)
	if err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o600)
}

// LoadResults decodes the file that SaveResults wrote to path into results.
func LoadResults[T fmt.Stringer](path string, results T) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(content, results, durationsAsNanoseconds)
}
