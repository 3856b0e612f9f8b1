package wire

import (
	"encoding/json"
	"errors"
	"net/http"
	"testing"
)

// FuzzOptions holds that a header is read, or refused as the client's mistake.
func FuzzOptions(f *testing.F) {
	for _, seed := range [][2]string{{"X-OSR-Weights", "quality=1, cost=NaN"}, {"X-OSR-Region", "eu,,us"}, {"X-OSR-Max-Cost", "1e400"}, {"X-OSR-On-Perm", "true"}} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, name, value string) {
		header := http.Header{}
		header.Add(name, value)
		err := new(Options).ReadHeaders(header)
		if refusal, ok := errors.AsType[*Error](err); err != nil && (!ok || refusal.Status != http.StatusBadRequest) {
			t.Errorf("error = %#v, want a 400", err)
		}
		for _, key := range OptionKeys() {
			if text, err := ParseOption(key, name, value); err == nil && !json.Valid(text) {
				t.Errorf("%s is read as %s", key, text)
			}
		}
	})
}
