package safetext

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// minFragmentLength is the shortest prefix or suffix of a secret that Mask removes next to an ellipsis.
const minFragmentLength = 4

// Masker replaces known secret values, which Redact's patterns cannot recognize. The zero value masks nothing.
// It is immutable, and neither formatting nor JSON encoding exposes its values.
type Masker struct {
	// secrets is sorted by descending length, so that a value is replaced before its substrings.
	// It is a pointer because fmt prints a nested pointer as an address.
	secrets *[]string
}

// NewMasker returns a Masker for values in their literal, string-escaped, URL-escaped and sanitized forms.
func NewMasker(values ...string) Masker {
	var secrets []string
	for _, value := range values {
		quoted := strconv.Quote(value)
		escaped := quoted[1 : len(quoted)-1]
		secrets = append(secrets, value, escaped, htmlSafeJSON.Replace(escaped), url.QueryEscape(value), url.PathEscape(value), ReplaceNonGraphic(value))
	}
	// A substring of the placeholder would make Mask non-idempotent.
	secrets = slices.DeleteFunc(secrets, func(secret string) bool { return strings.Contains(placeholder, secret) })
	if len(secrets) == 0 {
		return Masker{}
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return Masker{new(slices.Compact(secrets))}
}

var htmlSafeJSON = strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`)

// Mask replaces each secret in text with REDACTED, including one that Sanitize or SanitizeExcerpt has truncated.
func (m Masker) Mask(text string) string {
	if m.secrets == nil {
		return text
	}
	for _, secret := range *m.secrets {
		text = strings.ReplaceAll(text, secret, placeholder)
	}
	if !strings.Contains(text, ellipsis) {
		return text
	}
	for _, secret := range *m.secrets {
		for length := min(len(secret), len(text)); length >= minFragmentLength; length-- {
			text = strings.ReplaceAll(text, secret[:length]+ellipsis, placeholder+ellipsis)
			text = strings.ReplaceAll(text, ellipsis+secret[len(secret)-length:], ellipsis+placeholder)
		}
	}
	return text
}
