package diagnose

import (
	"regexp"
	"slices"
	"strings"
)

// A message pattern must not match a name that a user chose. Names contain no spaces, so most patterns are
// phrases. Registries and webhooks also report errors in single words, so their text goes through maskNames.

var (
	// token matches a word, a name, an image reference or a URL, without trailing punctuation.
	token = regexp.MustCompile(`\w(?:[\w%@/=+?&~.:-]*\w)?`)
	// keyword matches the tokens that a pattern reads on their own or that contain punctuation.
	keyword = regexp.MustCompile(`(?i)^(throttl[a-z]*|toomanyrequests|rate-limit(s|ed|ing)?|(client\.)?time-?out|unavailable|unauthorized|` +
		`insufficient_scope|SignatureValidationFailed|i/o)$`)
	// namePrefix matches the text before a name: a quote, a bracket, a kind, or the indentation of a YAML key.
	namePrefix = regexp.MustCompile(`(?i)(["'\[<]|\n {0,2}|\b(container|pod|namespace|volume|label|annotation|secret|configmap|policy|rule) )$`)
	// errorPrefix matches the text before an error code: a wrapped error's colon, an HTTP status, or a JSON key.
	errorPrefix = regexp.MustCompile(`(^|[:=] |: \d{3} |i/o |"(code|error|message|reason|status)\\?": ?\\?")$`)
)

// maskNames replaces with "_" each token of text that is a name and could match a pattern: one that contains
// punctuation, and a keyword that follows a namePrefix or is one of knownNames.
func maskNames(text string, knownNames ...string) string {
	const maxPrefixLength = 16
	var masked strings.Builder
	offset := 0
	for _, span := range token.FindAllStringIndex(text, -1) {
		word, prefix := text[span[0]:span[1]], text[max(0, span[0]-maxPrefixLength):span[0]]
		isName := strings.ContainsAny(word, "_%@/=+?&~.:-")
		if keyword.MatchString(word) {
			isName = !errorPrefix.MatchString(prefix) && (namePrefix.MatchString(prefix) || slices.Contains(knownNames, word))
		}
		if isName {
			masked.WriteString(text[offset:span[0]] + "_")
			offset = span[1]
		}
	}
	return masked.String() + text[offset:]
}
