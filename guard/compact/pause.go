package compact

import (
	"encoding/json/v2"

	"github.com/rollout-guard/rollout-guard/analysis/model"
)

// ParsePauseMarker returns the pause marker in annotations; nil if it is absent or invalid.
func ParsePauseMarker(annotations map[string]string) (mark *model.PauseMarker) {
	if text, has := annotations[model.PauseMarkerAnnotation]; !has || json.Unmarshal([]byte(text), &mark) != nil {
		return nil
	}
	return mark
}
