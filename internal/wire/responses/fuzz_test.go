package responses_test

import (
	"encoding/json"
	"testing"

	"osr/internal/wire/responses"
)

// FuzzExpand holds that a request continues any response of a provider's as valid JSON, or is refused.
func FuzzExpand(f *testing.F) {
	f.Add(`{"model":"m","previous_response_id":"r","input":[{"type":"item_reference","id":"i"},{"role":"user","content":"Go on"}]}`,
		`{"id":"r","output":[{"id":"i","type":"message","role":"assistant","content":[{"type":"output_text","text":"Hi"}]}]}`)
	f.Fuzz(func(t *testing.T, request, answer string) {
		r, err := responses.API{}.Read([]byte(request), nil)
		if err != nil || !json.Valid([]byte(answer)) {
			return
		}
		first, _ := responses.API{}.Read([]byte(`{"model":"m","input":"Hello"}`), nil)
		held := responses.Records(first, []byte(answer), true)
		body, err := responses.Expand(r, 1<<20, func(id string) (string, error) { return held[id], nil })
		if err == nil && body != "" && !json.Valid([]byte(body)) {
			t.Errorf("it is expanded to %s", body)
		}
	})
}
