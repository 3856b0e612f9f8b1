package wire

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// maxDepth is how deeply a request's objects and arrays may nest.
	maxDepth = 128
	// maxTokens bounds the keys, values and brackets of a request, each of which takes far more memory to read than to send.
	maxTokens = 500_000
)

// CheckObject makes sure that body is one JSON object that every parser reads
// alike. With a duplicate key, the guard could read one value and the provider the other.
func CheckObject(body []byte) error {
	if !utf8.Valid(body) {
		return Errorf(InvalidJSON, "the request is not valid UTF-8; encode it as UTF-8")
	}
	if checkSyntax(skeleton(body)) == nil {
		return nil
	}
	return checkSyntax(body) // So that the error names the right byte.
}

func checkSyntax(body []byte) error {
	invalid := func(format string, args ...any) *Error {
		return Errorf(InvalidJSON, format, args...)
	}
	// An escaped half of a surrogate pair, as JavaScript makes by cutting a string, is let through.
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowInvalidUTF8(true))
	if decoder.PeekKind() != '{' {
		return invalid("the request must be a JSON object")
	}
	for count := 1; ; count++ {
		_, err := decoder.ReadToken()
		var syntax *jsontext.SyntacticError
		switch {
		case errors.Is(err, jsontext.ErrDuplicateName) && errors.As(err, &syntax):
			return Invalid(fieldName(syntax.JSONPointer), "is given twice; send each key once")
		case errors.As(err, &syntax):
			return invalid("the request is not valid JSON at byte %d: %v", syntax.ByteOffset, syntax.Err)
		case err != nil:
			return invalid("the request is not valid JSON: %v", err)
		case count > maxTokens:
			return Errorf(RequestTooLarge, "the request has more than %d keys and values; send it in parts", maxTokens)
		case decoder.StackDepth() > maxDepth:
			top, _, _ := strings.Cut(fieldName(decoder.StackPointer()), ".")
			top, _, _ = strings.Cut(top, "[")
			return Invalid(top, "nests deeper than %d levels; flatten it", maxDepth)
		case decoder.StackDepth() == 0:
			if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
				return invalid("the request has more after its JSON object; send one object")
			}
			return nil
		}
	}
}

// fieldName spells a JSON pointer as OpenAI's errors do: messages[0].content.
func fieldName(pointer jsontext.Pointer) string {
	var name strings.Builder
	for token := range pointer.Tokens() {
		if _, err := strconv.Atoi(token); err == nil && name.Len() > 0 {
			name.WriteString("[" + token + "]")
		} else {
			name.WriteString("." + token)
		}
	}
	return strings.TrimPrefix(name.String(), ".")
}

// AppendString appends s as a JSON string.
func AppendString(to []byte, s string) []byte {
	to, _ = jsontext.AppendQuote(to, s) // It only objects to invalid UTF-8, which it has replaced.
	return to
}
