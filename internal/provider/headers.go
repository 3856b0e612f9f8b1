package provider

import (
	"net/http"
	"os"
	"regexp"
	"strings"

	"osr/internal/wire"
)

const anthropicVersion = "2023-06-01"

// betaName matches the name of one of Anthropic's beta features, and no text that the guard would have to read.
var betaName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,60}-20\d\d-?\d\d-?\d\d$`)

// key returns the provider's key, or "". A file is read each time, so that a token can be renewed in it.
func (e *Endpoint) key() string {
	if e.provider.APIKeyFile == "" {
		return e.envKey
	}
	key, _ := os.ReadFile(e.provider.APIKeyFile) // Post says so if there is none.
	return strings.TrimSpace(string(key))
}

// header returns the header of a call. Of the client's, which the guard has not read, only the names of beta features pass.
func (e *Endpoint) header(api wire.API, client http.Header) (http.Header, error) {
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"osr"}}
	switch key := e.key(); {
	case key == "" && e.provider.APIKeyFile != "":
		return nil, &Failure{Cause: Account, Detail: e.provider.APIKeyFile + " is empty or cannot be read: put the provider's key in it"}
	case key == "" && e.provider.APIKeyEnv != "":
		return nil, &Failure{Cause: Account, Detail: e.provider.APIKeyEnv + " is not set: set it, and start osr again"}
	case key == "":
	case e.dialect.keyHeader != "":
		header.Set(e.dialect.keyHeader, key)
	default:
		header.Set("Authorization", "Bearer "+key)
	}
	if api != wire.Messages {
		return header, nil
	}
	header.Set("Anthropic-Version", anthropicVersion)
	var betas []string
	for name := range strings.SplitSeq(strings.Join(client.Values("Anthropic-Beta"), ","), ",") {
		name = strings.TrimSpace(name)
		if betaName.MatchString(name) {
			betas = append(betas, name)
		}
	}
	if betas != nil {
		header.Set("Anthropic-Beta", strings.Join(betas, ","))
	}
	return header, nil
}
