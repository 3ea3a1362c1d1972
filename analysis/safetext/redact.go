package safetext

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// placeholder replaces a credential.
const placeholder = "REDACTED"

// rule matches one format in which registries, proxies and programs print a credential.
type rule struct {
	// keywords is a "|"-separated lower-case prefilter: every match of pattern contains one of them.
	keywords string
	// pattern has groups named "secret". The first one that matches is replaced.
	pattern string
	// exception, if not empty, cancels a match if it matches at the same offset.
	exception string
}

const (
	keyKeywords = "pass|pwd|token|secret|signature|credential|auth|key"
	// keySuffix matches the end of a credential's name.
	keySuffix = `(?i:passw(?:or)?d|passphrase|[_;-]pwd|[_-]pass|token|secret|signature|credentials?|auth|` +
		`(?:api|access|secret|private|account|signing|encryption|license|master|auth)[_-]?key(?:[_-]?base)?)`
	// errorWord matches the first word of a wrapped error: "failed to fetch token: unexpected status".
	errorWord = `(?:[A-Z]?[a-z]{1,14}|EOF|\d{3})`

	// The parts of an env entry in JSON, escaped JSON, YAML or Go syntax.
	optionalQuote  = `\\*["']?`
	fieldSeparator = `(?:[\s,]|\\+n)+` + optionalQuote
	nameField      = `name` + optionalQuote + `\s*[:=]\s*` + optionalQuote + `[\w.-]+` + optionalQuote
	valueKey       = `value` + optionalQuote + `\s*[:=][ \t]*`
	quotedValue    = `"(?P<secret>(?:[^"\\]|\\.)*)"?|'(?P<secret>(?:[^']|'')*)'?|` +
		`\\"(?P<secret>(?:[^\\]|\\[^"\\]|\\\\\\?.)*)(?:\\")?|\\{3}"(?P<secret>.*?)(?:\\{3}"|$)`
	// unquotedValue tries the placeholder first: sanitized text has lost the line break that ended the value.
	unquotedValue = `(?P<secret>` + placeholder + `)|(?P<secret>[|>][+-]?(?:\n +[^\n]*)+)|` +
		`(?P<secret>\S.*?)(?:[\]}]+(?:[\s,:;]|$)|,? ?ValueFrom|\n|$)`
)

var rules = []rule{
	{"private key", `(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----(?P<secret>.*?)(?:-----END|$)`, ""},
	// An env entry, whatever the variable's name, with its fields in either order. "name: Invalid value:" is not one.
	{"value", `(?i)\b` + nameField + fieldSeparator + valueKey + `(?:` + quotedValue + `|` + unquotedValue + `)`, `name: [A-Z][a-z]+ value:`},
	{"value", `(?i)[{\[]\s*` + optionalQuote + valueKey + `(?:` + quotedValue + `|(?P<secret>[^\s"'\\]+))` + fieldSeparator + nameField, ""},

	// scheme://user:password@host. The password can contain "/", but host:port/image@digest has none.
	{"@", `://(?P<secret>[^\s/"':@]*:[^\s"]*)@`, `\S*?@sha\d+:`},
	{"@", `://(?P<secret>[^\s/"]*)@`, ""},
	{"jdbc:oracle", `jdbc:oracle:\w+:(?P<secret>[^\s/@:]+/\S+)@`, ""},
	// user:password@host/image and a MySQL DSN, but not image:tag@sha256:digest or a URL's scheme.
	{"@", `(?P<secret>[^\s/"':@]+:/?[^\s/"@][^\s"]*)@(?:(?:[\w-]+\.)+[\w-]+|[\w-]+:\d{2,5}\b|[\w-]*[/(])`, `jdbc:oracle:|\S*?://` + placeholder},
	// The image parser quotes the part of such a reference that follows the first "/".
	{"repository name (", `repository name \((?P<secret>[^\s)]+)@`, `.*?@sha\d+`},
	// A signed URL's whole query, because each object store names its parameters differently.
	{"?", `https?://[^\s"'?]+\?(?P<secret>[^\s"']*[^\s"':\\])`, ""},
	{"authorization", `(?i)authorization"?[:=]\s*[\["]*(?:basic|token|bearer|apikey|digest|negotiate) (?P<secret>[^\s"\]\\,;]+)`, ""},
	{"bearer ", `(?i)\bbearer (?P<secret>[\w.~+/=-]{8,})`, ""},
	{"basic ", `\bBasic (?P<secret>[A-Za-z]*[\d+/=][\w+/=]*)`, ""},

	// ADO.NET, ODBC and JDBC properties end at ";". libpq's end at a space. All allow spaces around "=".
	{"passw|pwd", `(?i); ?(?:password|pwd) *= *(?:` + quotedValue + `|(?P<secret>` + placeholder + `|\{(?:[^}]|\}\})*\}|[^;"\n]+))`, ""},
	{"passw|pwd", `(?i)(?:password|\bpwd) *= *(?:'(?P<secret>(?:[^'\\]|\\.)+)|(?P<secret>[^\s"'\\;=][^\s";]*))`, `PWD=/`},
	// KEY="two words", KEY=value, "key": "value"
	{keyKeywords, keySuffix + `(?:=|["']?: ?)(?:"(?P<secret>[^"\\]+)"|'(?P<secret>[^']+)')`, ""},
	{keyKeywords, `/?` + keySuffix + `\\?"?(?:=|":\s*)[\\"']*(?P<secret>[^\s"'\\&,;]+)`, `/\w+\\?":`}, // not the end of a URL
	{"passw", `(?i)passw(?:or)?d: +(?P<secret>\S+)`, ""},
	{keyKeywords, `(?:[a-z] )?[\w.-]*` + keySuffix + `: +(?P<secret>[^\s"',;]+)`, `[a-z] \S+: +` + errorWord + `(?:$|[\s:,;.])|(?:[a-z] )?\S+: +` + errorWord + `:? `},
	// A Go map or struct. An image's tag is not one: it starts with a version, or its name follows "/".
	{keyKeywords, `[\[{ ][\w-]*` + keySuffix + `:\[?(?P<secret>[^\s\]}"'/]+)`, ` [\w-]+:(?:v?\d+(?:\.\d+)*|latest)\b`},
	{"--", `--[\w-]*` + keySuffix + ` +["']?(?P<secret>[^\s"'-][^\s"']*)`, ""},

	{"eyj", `\b(?P<secret>eyJ[\w-]{8,}\.[\w-]+\.[\w-]*)`, ""}, // a JSON web token
	// The token prefixes of GitHub, GitLab, Docker, npm, Slack, Stripe, Vault, Google and AWS.
	{"_|glpat-|xox|hvs.|aiza|ya29.", `\b(?P<secret>(?:gh[pousr]_|github_pat_|glpat-|dckr_pat_|npm_|xox[abprs]-|[sr]k_live_|hvs\.|AIza|ya29\.)[\w-]{16,})`, ""},
	{"akia|asia", `\b(?P<secret>A[KS]IA[0-9A-Z]{16})\b`, ""},
}

// compiledRule is a rule whose expressions are compiled on first use.
type compiledRule struct {
	keywords []string
	compile  func() (pattern, exception *regexp.Regexp)
}

var compiledRules = func() (compiled []compiledRule) {
	for _, r := range rules {
		compiled = append(compiled, compiledRule{strings.Split(r.keywords, "|"), sync.OnceValues(func() (pattern, exception *regexp.Regexp) {
			if r.exception != "" {
				exception = regexp.MustCompile("^(?:" + r.exception + ")")
			}
			return regexp.MustCompile(r.pattern), exception
		})})
	}
	return compiled
}()

// Redact replaces the credentials that it recognizes in text with REDACTED.
func Redact(text string) string {
	lower := strings.ToLower(text)
	for _, r := range compiledRules {
		if slices.ContainsFunc(r.keywords, func(keyword string) bool { return strings.Contains(lower, keyword) }) {
			text = r.apply(text)
		}
	}
	return text
}

func (r compiledRule) apply(text string) string {
	// maxLookahead bounds the bytes after a match that the exception reads, to avoid quadratic time.
	const maxLookahead = 100
	pattern, exception := r.compile()
	var redacted strings.Builder
	offset := 0
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		if exception != nil && exception.MatchString(text[match[0]:min(len(text), match[1]+maxLookahead)]) {
			continue
		}
		secret := match[2:]
		for secret[0] < 0 {
			secret = secret[2:]
		}
		redacted.WriteString(text[offset:secret[0]] + placeholder)
		offset = secret[1]
	}
	return redacted.String() + text[offset:]
}
