package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// readJSON reads objects that follow one another, alone or in arrays.
func readJSON(text []byte) ([]Row, error) {
	// An escaped half of a surrogate pair is let through, as it is in a request.
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowInvalidUTF8(true))
	var rows []Row
	for line, counted := 1, 0; ; {
		start := len(text) - len(bytes.TrimLeft(text[decoder.InputOffset():], " \t\n,"))
		line, counted = line+bytes.Count(text[counted:start], []byte("\n")), start

		var value jsontext.Value
		var err error
		if kind := decoder.PeekKind(); kind == ']' || kind == '[' && decoder.StackDepth() == 0 {
			_, err = decoder.ReadToken()
		} else {
			value, err = decoder.ReadValue()
		}
		var syntax *jsontext.SyntacticError
		switch {
		case errors.Is(err, io.EOF):
			return rows, nil
		case errors.Is(err, jsontext.ErrDuplicateName) && errors.As(err, &syntax):
			return nil, at(line, fmt.Errorf("%q is given twice; keep one", syntax.JSONPointer.LastToken()))
		case errors.As(err, &syntax):
			return nil, at(line, fmt.Errorf("not valid JSON: %w; check the quotes, commas and brackets of the row that starts here", syntax.Err))
		case err != nil:
			return nil, at(line, err)
		case value.Kind() == '{':
			rows = append(rows, Row{line, value.Clone()})
		case value != nil:
			return nil, at(line, errors.New(`a row must be an object, such as {"prompt": "Say hello", "expect": ["small"]}`))
		}
	}
}
