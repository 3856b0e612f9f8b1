package catalogue

import (
	"regexp"
	"strings"
)

// vendorOf returns osr's name for the maker of models that a price list or a
// slug calls name, or "" if name is not one.
func vendorOf(name string) string {
	switch name {
	case "openai", "anthropic", "deepseek", "cohere", "minimax", "perplexity":
		return name
	case "google", "gemini", "vertex_ai-language-models":
		return "google"
	case "mistral", "mistralai":
		return "mistral"
	case "xai", "x-ai":
		return "xai"
	case "meta", "meta-llama":
		return "meta"
	case "moonshot", "moonshotai":
		return "moonshot"
	case "zai", "z-ai":
		return "zai"
	}
	return ""
}

// nameKey reduces the spellings of one model's name to one: OpenRouter's
// anthropic/claude-opus-4.5 is Anthropic's claude-opus-4-5.
func nameKey(name string) string {
	name = strings.TrimPrefix(strings.ToLower(name), "models/")
	if prefix, rest, ok := strings.Cut(name, "/"); ok && vendorOf(prefix) != "" {
		name = rest
	}
	return strings.ReplaceAll(name, ".", "-")
}

// snapshotDate ends the name of a model's snapshot. Shorter endings, such as
// Mistral's 2512, name different models at different prices.
var snapshotDate = regexp.MustCompile(`[-@]20\d\d-?[01]\d-?[0-3]\d$`)

func undated(key string) string { return snapshotDate.ReplaceAllString(key, "") }
