package messages

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"osr/internal/wire"
)

var enforcedFormats = [...]string{"date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid"}

// enforceable returns a schema in the part of JSON Schema that Anthropic enforces, and which it demands: every object
// is closed, and other constraints are told to the model in a description. ok is false if an object has to stay open.
func enforceable(schema gjson.Result) (_ json.RawMessage, ok bool) {
	ok = true
	var lower func(gjson.Result) string
	each := func(schemas gjson.Result) string {
		var all []string
		for _, item := range wire.Items(schemas) {
			all = append(all, lower(item))
		}
		for _, member := range wire.Members(schemas) {
			all = append(all, string(wire.AppendString(nil, member.Name))+":"+lower(member.Value))
		}
		if schemas.IsArray() {
			return wire.Array(all)
		}
		return "{" + strings.Join(all, ",") + "}"
	}
	lower = func(schema gjson.Result) string {
		if !schema.IsObject() {
			return schema.Raw
		}
		var kept, told []string
		for _, member := range wire.Members(schema) {
			name, value := member.Name, member.Value.Raw
			switch {
			case name == "additionalProperties":
				ok = ok && (member.Value.Type == gjson.False || member.Value.Type == gjson.True && schema.Get("properties").Exists())
				continue
			case name == "description" || name == "$schema":
				continue
			case name == "items":
				value = lower(member.Value)
			case slices.Contains([]string{"properties", "$defs", "definitions", "anyOf", "oneOf", "allOf"}, name):
				name, value = strings.Replace(name, "oneOf", "anyOf", 1), each(member.Value)
			case slices.Contains([]string{"type", "title", "required", "enum", "const", "$ref"}, name):
			case name == "format" && slices.Contains(enforcedFormats[:], member.Value.Str), name == "minItems" && member.Value.Num <= 1:
			default:
				told = append(told, name+": "+value)
				continue
			}
			kept = append(kept, `"`+name+`":`+value)
		}
		if description := strings.TrimSpace(schema.Get("description").Str + "\n" + strings.Join(told, "\n")); description != "" {
			kept = append(kept, `"description":`+string(wire.AppendString(nil, description)))
		}
		if strings.Contains(schema.Get("type").Raw, `"object"`) {
			kept = append(kept, `"additionalProperties":false`)
		}
		return "{" + strings.Join(kept, ",") + "}"
	}
	lowered := lower(schema)
	return json.RawMessage(lowered), ok
}
