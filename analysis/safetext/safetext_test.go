package safetext

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCleanKeepsTextWithoutCredentials(t *testing.T) {
	for _, text := range []string{
		`secret "db" not found`,
		"example.com:5000/app:2@sha256:0123abcd: not found",
		"failed to fetch anonymous token: unexpected status: 401 Unauthorized",
		"no basic auth credentials",
		"couldn't find key password in Secret shop/db",
		`failed to fetch oauth token: Post "https://example.com:8443/token": EOF`,
		"failed to authorize: failed to fetch anonymous token: denied",
		"https://example.com:5000/v2/app@sha256:0123abcd",
		"pulling example.com/auth:1.2 and auth:v2",
		`MountVolume.SetUp failed for volume "db-secret" : failed to sync secret cache: timed out`,
		`{"name": "DB_PASSWORD", "valueFrom": {"secretKeyRef": {"name": "db"}}}`,
		`metadata.name: Invalid value: "Web": must be lower case`,
		"localhost:5000/team/app:2@sha256:0123abcd and PWD=/srv",
		"secretName: db, topologyKey: zone, --password-file /etc/db",
	} {
		assert.Equal(t, text, Sanitize(text))
	}
}

func TestRedactRemovesCredentials(t *testing.T) {
	const secret = "s3cr3tVALUE0123456789"
	for _, form := range []string{
		"SECRET_KEY=%s", "DB_PASS=%s", "AWS_SECRET_ACCESS_KEY=%s", `PASSWORD="a %s"`, "api_key='%s'", `{"token": "%s"}`, `{\"auth\":\"%s\"}`,
		"X-Api-Key: %s", "token: %s", "invalid token: %s was refused", "client_secret: %s", "accessToken: %s", "password: %s",
		"Authorization: token %s", "Authorization: Bearer %s", "map[password:%s user:app]", "map[user:app token:%s]", "map[X-Api-Key:[%s]]", "{Password:%s}",
		"mysql --password %s", "--api-key=%s", "ghp_%s", "glpat-%s", "postgres://app:a/%s@db:5432/app", "https://app:%s/b@example.com", "app:%s@example.com/app",
		"-----BEGIN RSA PRIVATE KEY-----\n%s\n-----END RSA PRIVATE KEY-----",
	} {
		redacted := Redact("failed: " + fmt.Sprintf(form, secret))
		assert.NotContains(t, redacted, secret, form)
		assert.Equal(t, redacted, Redact(redacted), "a snapshot is redacted twice")
	}
	assert.Equal(t, "token: REDACTED", Redact("token: swordfish"))
}

func TestLines(t *testing.T) {
	assert.Equal(t, []string{"panic: token=REDACTED", " main.go:1"}, SanitizeLines("starting\n\x1b[31mpanic:\x1b[0m token=abc\r\n\tmain.go:1\n", 2))
	assert.Empty(t, SanitizeLines("", 2))
}

func TestCleanTextIsOneShortLine(t *testing.T) {
	assert.Equal(t, "[2Ja b  c", Sanitize("\x1b[2Ja\nb\u202e\u009bc\r"))
	long := Sanitize("start" + strings.Repeat("é", 1<<20) + "end")
	assert.Less(t, len(long), maxEvidenceBytes+10)
	assert.Regexp(t, "^starté+ … é+end$", long)
}

func TestRedactRemovesEveryPartOfAStructuredCredential(t *testing.T) {
	for text, expected := range map[string]string{ //nolint:gosec // test data
		`{"name": "DB_PASSWORD", "value": "aa \"bb"} is denied`:           `{"name": "DB_PASSWORD", "value": "REDACTED"} is denied`,
		`"{\"name\":\"DSN\",\"value\":\"aa\\\"bb\"}" is denied`:           `"{\"name\":\"DSN\",\"value\":\"REDACTED\"}" is denied`,
		`{"value": "aa", "name": "DSN"}`:                                  `{"value": "REDACTED", "name": "DSN"}`,
		`{'name': 'DSN', 'value': 'aa bb'}`:                               `{'name': 'DSN', 'value': 'REDACTED'}`,
		"- name: DSN\n  value: aa bb\nis denied":                          "- name: DSN\n  value: REDACTED\nis denied",
		"- name: DSN\n  value: |\n    aa\n    bb\nis denied":              "- name: DSN\n  value: REDACTED\nis denied",
		"[map[name:A value:aa b]b] map[name:B value:cc]] is denied":       "[map[name:A value:REDACTED] map[name:B value:REDACTED]] is denied",
		`v1.EnvVar{Name:"DSN", Value:"aa", ValueFrom:nil}`:                `v1.EnvVar{Name:"DSN", Value:"REDACTED", ValueFrom:nil}`,
		"&EnvVar{Name:DSN,Value:aa,ValueFrom:nil,}":                       "&EnvVar{Name:DSN,Value:REDACTED,ValueFrom:nil,}",
		`image "user:pa/ss@registry.example/web"`:                         `image "REDACTED@registry.example/web"`,
		"user:p@a/ss@registry/web@sha256:0123abcd":                        "REDACTED@registry/web@sha256:0123abcd",
		"repository name (SS@registry.example/web) must be lowercase":     "repository name (REDACTED@registry.example/web) must be lowercase",
		"dial redis://:aa/bb@cache:6379/0":                                "dial redis://REDACTED@cache:6379/0",
		"mongodb+srv://app:a@a/bb@db.example/shop":                        "mongodb+srv://REDACTED@db.example/shop",
		"jdbc:postgresql://db/shop?user=app&password=aa,bb failed":        "jdbc:postgresql://db/shop?user=app&password=REDACTED failed",
		"jdbc:oracle:thin:app/aa@db.example:1521/shop":                    "jdbc:oracle:thin:REDACTED@db.example:1521/shop",
		"jdbc:sqlserver://db:1433;user=app;password={aa;bb};encrypt=true": "jdbc:sqlserver://db:1433;user=app;password=REDACTED;encrypt=true",
		"Server=db;Uid=app;Pwd=aa bb;Pooling=true":                        "Server=db;Uid=app;Pwd=REDACTED;Pooling=true",
		"host=db password = 'aa \\'bb' dbname=shop":                       "host=db password = 'REDACTED' dbname=shop",
		"open app:aa/b@b@tcp(db:3306)/shop: refused":                      "open REDACTED@tcp(db:3306)/shop: refused",
		"open app:aa@/shop":                                               "open REDACTED@/shop",
	} {
		assert.Equal(t, expected, Redact(text))
		assert.Equal(t, ReplaceNonGraphic(expected), Sanitize(Sanitize(text)), "Clean must be idempotent")
	}
}

func TestMaskReplacesEncodedAndTruncatedSecrets(t *testing.T) {
	const secret = "k9 \"x&y\"\nz/42" //nolint:gosec // test data
	masker := NewMasker(secret, "k9 \"x", "")
	for _, form := range []string{secret, `k9 \"x&y\"\nz/42`, `k9 \"x\u0026y\"\nz/42`, "k9+%22x%26y%22%0Az%2F42", Sanitize(secret)} {
		assert.Equal(t, "got REDACTED.", masker.Mask("got "+form+"."))
	}
	long := strings.Repeat("abcdefghij", 30)
	assert.Equal(t, "got REDACTED … REDACTED.", NewMasker(long).Mask(SanitizeExcerpt("got "+long+".")))
	assert.Equal(t, secret, Masker{}.Mask(secret))
	assert.NotContains(t, fmt.Sprintf("%v %+v %#v", masker, &masker, masker), "k9")
}
