package defect

import (
	"errors"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// A check may apply spareSteps subschemas, and stepsPerByte more for each byte of the document.
// Without a bound, 2 KB of references that each lead to two more would take hours.
const (
	spareSteps   = 10_000
	stepsPerByte = 2
)

var errOutOfSteps = errors.New("the schema takes too many steps")

// A schema is a client's JSON Schema, with a bound on the work of checking a document.
type schema struct {
	compiled *jsonschema.Schema

	mu        sync.Mutex
	stepsLeft int
}

// newSchema returns nil for a text that does not compile.
func newSchema(text string) *schema {
	s, compiler := &schema{}, jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // A client's $ref must read no file and no address.
	// The library cannot be interrupted, but it checks a subschema's format before it goes
	// deeper. So each gets one that counts, in place of its own, which is only a hint.
	counting := &jsonschema.Format{Name: "steps", Validate: s.step}
	compiler.AssertVocabs()
	compiler.RegisterVocabulary(&jsonschema.Vocabulary{URL: "urn:steps", Compile: func(c *jsonschema.CompilerContext, _ map[string]any) (jsonschema.SchemaExt, error) {
		c.Enqueue(nil).Format = counting
		return nil, nil
	}})

	document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil || compiler.AddResource("urn:schema", document) != nil {
		return nil
	}
	if s.compiled, err = compiler.Compile("urn:schema"); err != nil {
		return nil
	}
	return s
}

func (s *schema) step(any) error {
	s.stepsLeft--
	if s.stepsLeft < 0 {
		return errOutOfSteps
	}
	return nil
}

// admits reports whether the document is JSON and, as far as the steps reach, meets the schema.
func (s *schema) admits(document string) bool {
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(document))
	if err != nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stepsLeft = spareSteps + stepsPerByte*len(document)
	return s.compiled.Validate(value) == nil || s.stepsLeft < 0
}
