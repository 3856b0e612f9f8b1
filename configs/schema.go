package configs

import _ "embed" // For the schema.

//go:embed osr.schema.json
var schema string

// Schema returns the JSON Schema of the file, with which an editor completes and checks it.
// Load also refuses what a schema cannot see, such as a rule that names no entry.
func Schema() []byte { return []byte(schema) }
