package configs

import (
	"bytes"
	"context"
	_ "embed" // For the template.
	"strconv"
	"text/template"

	"osr/catalogue"
	"osr/router"
)

//go:embed starter.yaml.tmpl
var starterTemplate string

// Starter returns a short commented configuration for the providers that the
// environment names, or for OpenAI if it names none.
func Starter(ctx context.Context) ([]byte, error) {
	known := catalogue.Builtin()
	providers, entries := new(reader).discover(ctx, DefaultListen, known)
	if len(providers) == 0 {
		openai := providerTypes[0]
		providers = []providerSpec{{ID: openai.name, APIKeyEnv: openai.apiKeyEnv}}
		for _, e := range known.Starter(openai.vendor) {
			entries = append(entries, entrySpec{ID: e.Model, Kind: string(e.Kind), Provider: openai.name})
		}
	}
	starter, err := template.New("").Funcs(template.FuncMap{"quote": strconv.Quote}).Parse(starterTemplate)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = starter.Execute(&text, map[string]any{"Providers": providers, "Catalogue": entries, "Weights": router.DefaultWeights()})
	return text.Bytes(), err
}
