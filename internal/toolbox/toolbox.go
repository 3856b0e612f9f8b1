// Package toolbox words the tools that osr offers to models: their definitions,
// their arguments and their results. The engine runs them.
package toolbox

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"osr/internal/suggest"
	"osr/internal/wire"
)

// A Definition is a tool as a model is told of it.
type Definition struct {
	Name, Description string
	Parameters        []Parameter
	// Acts says that a call may change something outside osr.
	Acts bool
}

// A Parameter is one argument of a tool.
type Parameter struct {
	Name string
	// Type is a type of JSON Schema. An array holds strings.
	Type        string
	Description string
	Required    bool
}

// Schema returns the JSON Schema of the arguments, in the subset that every provider takes.
func (d Definition) Schema() json.RawMessage {
	properties, required := wire.Object{}, []string{}
	for _, p := range d.Parameters {
		property := wire.Object{"type": p.Type, "description": p.Description}
		if p.Type == "array" {
			property["items"] = wire.Object{"type": "string"}
		}
		properties[p.Name] = property
		if p.Required {
			required = append(required, p.Name)
		}
	}
	return wire.Object{"type": "object", "properties": properties, "required": required}.JSON()
}

// Decode checks a call's arguments and reads them into a struct. Its errors tell a model how to mend the call.
func (d Definition) Decode(arguments []byte, into any) error {
	if trimmed := string(bytes.TrimSpace(arguments)); trimmed == "" || trimmed == "null" {
		arguments = []byte("{}")
	}
	if err := wire.CheckObject(arguments); err != nil {
		return wire.Invalid("arguments", "must be one JSON object, with each key once")
	}
	given := gjson.ParseBytes(arguments).Map()
	types := map[string]string{}
	for _, p := range d.Parameters {
		types[p.Name] = p.Type
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if types[name] == "" {
			return wire.Invalid("arguments", "cannot hold %.40q; %s", name, suggest.Fix(name, slices.Sorted(maps.Keys(types))))
		}
	}
	for _, p := range d.Parameters {
		if p.Required && given[p.Name].String() == "" {
			return wire.Invalid(p.Name, "is required")
		}
	}
	err := json.Unmarshal(arguments, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		name, _, _ := strings.Cut(strings.ToLower(mismatch.Field), ".")
		return wire.Invalid(name, "must be of type %s", types[name])
	}
	return err
}
