package compact

import "unique"

// Intern deduplicates the bytes of a recurring string. It keeps no handle, so each garbage collection resets the sharing and nothing is retained.
func Intern(s string) string { return unique.Make(s).Value() }

func internAll(labels map[string]string) map[string]string {
	if len(labels) == 0 {
		return nil
	}
	shared := make(map[string]string, len(labels))
	for key, value := range labels {
		shared[Intern(key)] = Intern(value)
	}
	return shared
}
