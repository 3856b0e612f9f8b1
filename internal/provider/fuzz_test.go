package provider

import (
	"net/http"
	"testing"

	"osr/catalogue"
	"osr/configs"
)

// FuzzFailure holds that any refusal gets a cause, and a pause that is not negative.
func FuzzFailure(f *testing.F) {
	f.Add(429, "1e300", `{"error":{"message":"Slow down.","code":"rate_limit_exceeded"}}`)
	f.Add(400, "Wed, 21 Oct 2015 07:28:00 GMT", `[{"error":{"param":"seed","code":"unsupported_parameter"}}]`)
	f.Add(0, "NaN", `{"type":"error","error":{"type":"overloaded_error"}}`)
	f.Fuzz(func(t *testing.T, status int, pause, body string) {
		endpoint, err := NewPool().Endpoint(&catalogue.Entry{ID: "m"}, configs.Provider{Type: "openai", BaseURL: "http://127.0.0.1/v1"}, 1<<20)
		if err != nil {
			t.Fatal(err)
		}
		failure := endpoint.Classify(status, http.Header{"Retry-After": {pause}}, []byte(body))
		endpoint.NoteRefusal(failure, []byte(`{"seed":1}`))
		if failure.Cause == "" || failure.RetryAfter < 0 {
			t.Errorf("the failure is %+v", failure)
		}
	})
}
