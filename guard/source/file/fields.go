package file

import (
	"cmp"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

var (
	// strictOptions accept what the API server accepts: invalid UTF-8, and line breaks in base64.
	strictOptions = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsonv1.ParseBytesWithLooseRFC4648(true), json.WithUnmarshalers(json.UnmarshalFunc(unmarshalQuantity)))
	// lenientOptions allow duplicate names, and continue after a field of the wrong type.
	lenientOptions = jsonv1.DefaultOptionsV1()
)

var expectedValues = map[reflect.Kind]string{
	reflect.String: "text; put it in quotes", reflect.Bool: "true or false", reflect.Int32: "a whole number", reflect.Int64: "a whole number",
	reflect.Slice: "a list", reflect.Map: "a mapping", reflect.Struct: "a mapping",
}

// unmarshal decodes raw into target. Its error names the invalid field.
func unmarshal[T any](raw jsontext.Value, target T, options ...json.Options) error {
	err := json.Unmarshal(raw, target, strictOptions, json.JoinOptions(options...))
	if syntax, is := errors.AsType[*jsontext.SyntacticError](err); is && errors.Is(err, jsontext.ErrDuplicateName) {
		return fmt.Errorf("duplicate field %q", formatPath(syntax.JSONPointer))
	}
	semantic, is := errors.AsType[*json.SemanticError](err)
	if !is || semantic.GoType == nil {
		return err
	}
	kind := semantic.GoType.Kind()
	if expectedValues[kind] != "" && (semantic.Err == nil || kind == reflect.Int32 || kind == reflect.Int64) {
		return fmt.Errorf("%s: it must be %s", formatPath(semantic.JSONPointer), expectedValues[kind])
	}
	return fmt.Errorf("%s: %w", formatPath(semantic.JSONPointer), cmp.Or(semantic.Err, err))
}

// formatPath turns /spec/containers/0/name into spec.containers[0].name.
func formatPath(pointer jsontext.Pointer) string {
	var path strings.Builder
	for token := range pointer.Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			path.WriteString("[" + token + "]")
		} else {
			path.WriteString("." + token)
		}
	}
	return strings.TrimPrefix(path.String(), ".")
}

// Parsing a quantity takes time that grows with its exponent, and with the square of its digit count.
const maxDigits = 64

var oversizedNumber = regexp.MustCompile(fmt.Sprintf(`[\d.]{%d}|[eE][+-]?\d{3}`, maxDigits+1))

func unmarshalQuantity(raw []byte, quantity *resource.Quantity) error {
	if oversizedNumber.Match(raw) {
		return fmt.Errorf("%.40s is beyond the limit of %d digits, and 2 in the exponent", raw, maxDigits)
	} else if quantity.UnmarshalJSON(raw) != nil {
		return fmt.Errorf("%.40s is not a quantity such as 500m or 2Gi", raw)
	}
	return nil
}
