package wire

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// A Member is a key of an object with its value.
type Member struct {
	Name  string
	Value gjson.Result
	start int // Where the key starts in the document.
}

func (m Member) end() int { return m.Value.Index + len(m.Value.Raw) }

// In returns the key and the value as they are written in their document.
func (m Member) In(document string) string { return document[m.start:m.end()] }

// Parse returns the JSON value in text, such that the Index of all within it counts from the start of text.
func Parse(text string) gjson.Result {
	trimmed := strings.TrimLeft(text, " \t\r\n")
	value := gjson.Parse(trimmed)
	value.Index = len(text) - len(trimmed)
	return value
}

// Members lists an object's members, and is empty for any other value.
func Members(object gjson.Result) []Member {
	if !object.IsObject() {
		return nil
	}
	all := make([]Member, 0, 4)
	for s := scan(object); ; {
		key, _ := s.next()
		value, ok := s.next()
		if !ok {
			return all
		}
		all = append(all, Member{key.Str, value, key.Index})
	}
}

// Items lists an array's items, and is empty for any other value.
func Items(array gjson.Result) (all []gjson.Result) {
	for s := scan(array); array.IsArray(); {
		item, ok := s.next()
		if !ok {
			break
		}
		all = append(all, item)
	}
	return all
}

// Pick returns, in one pass, the values of an object's members with the given names. It makes no garbage, so it suits a stream's events.
func Pick(object gjson.Result, names []string, values []gjson.Result) {
	for s := scan(object); object.IsObject(); {
		key, _ := s.next()
		value, ok := s.next()
		if !ok {
			return
		}
		if i := slices.Index(names, key.Str); i >= 0 {
			values[i] = value
		}
	}
}

// ValueOf returns the value of the member with that name, or null.
func ValueOf(members []Member, name string) gjson.Result {
	if i := slices.IndexFunc(members, func(m Member) bool { return m.Name == name }); i >= 0 {
		return members[i].Value
	}
	return gjson.Result{}
}

// SetRaw edits valid JSON at a path of osr's own. It leaves alone what has another shape than the path expects.
func SetRaw(document, path, value string) string {
	if edited, err := sjson.SetRaw(document, path, value); err == nil {
		return edited
	}
	return document
}

// SetString is SetRaw for a string.
func SetString(document, path, value string) string {
	return SetRaw(document, path, string(AppendString(nil, value)))
}

// Remove is like SetRaw, but takes the value away.
func Remove(document, path string) string {
	if edited, err := sjson.Delete(document, path); err == nil {
		return edited
	}
	return document
}

// Array joins JSON values.
func Array(values []string) string { return "[" + strings.Join(values, ",") + "]" }

// An Object is JSON that osr writes.
type Object map[string]any

// Set adds a member, unless its value is empty, zero or null. A gjson.Result is written as it was read.
func (o Object) Set(name string, value any) Object {
	switch v := value.(type) {
	case gjson.Result:
		if v.Type != gjson.Null {
			o[name] = json.RawMessage(v.Raw)
		}
	case []Object:
		if len(v) > 0 {
			o[name] = v
		}
	case Object:
		if len(v) > 0 {
			o[name] = v
		}
	default:
		if value != nil && value != "" && value != false && value != 0 {
			o[name] = value
		}
	}
	return o
}

// JSON encodes the object.
func (o Object) JSON() []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(o) // It holds only strings, numbers and JSON that has been checked.
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}
