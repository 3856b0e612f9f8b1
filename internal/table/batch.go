package table

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"osr/internal/charset"
)

// ReadBatch hands each row of a file of requests to visit, and places its error as Read does.
// JSON Lines are handed on unread, so that each row is taken or refused just as it would be over HTTP,
// and as they arrive, so that a program can wait for one answer before it asks again.
func ReadBatch(name string, file io.Reader, visit func(row []byte) error) error {
	in := bufio.NewReaderSize(file, 64<<10)
	first, err := in.ReadBytes('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	whole := io.MultiReader(bytes.NewReader(first), in)
	if row := bytes.TrimPrefix(first, []byte("\uFEFF")); !namedAsYAML(name) && startsAsObject.Match(row) && json.Valid(row) {
		return streamLines(name, whole, visit)
	}

	text, err := readText(name, whole)
	if err != nil {
		return err
	}
	var rows []Row
	if formatOf(name, text) != jsonLines {
		rows, err = parse(name, text, purpose{batch: true})
	} else if opening, _, _ := bytes.Cut(bytes.TrimSpace(text), []byte("\n")); json.Valid(opening) {
		return streamLines(name, bytes.NewReader(text), visit)
	} else if rows, err = readJSON(text); err != nil { // An object may be spread over lines.
		err = fmt.Errorf("%s:%w", name, err)
	}
	if err != nil {
		return err
	}
	for _, row := range rows {
		if err := visit(row.JSON); err != nil {
			return fmt.Errorf("%s:%w", name, at(row.Line, err))
		}
	}
	return nil
}

func streamLines(name string, file io.Reader, visit func(row []byte) error) error {
	in := bufio.NewReaderSize(file, 64<<10)
	for line := 1; ; line++ {
		data, end := in.ReadBytes('\n')
		if end != nil && !errors.Is(end, io.EOF) {
			return end
		}
		row, err := charset.Decode(data)
		if row = bytes.TrimSpace(row); len(row) > 0 {
			err = visit(row)
		}
		if err != nil {
			return fmt.Errorf("%s:%w", name, at(line, err))
		}
		if errors.Is(end, io.EOF) {
			return nil
		}
	}
}
