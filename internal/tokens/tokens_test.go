package tokens_test

import (
	"strings"
	"testing"

	"github.com/tiktoken-go/tokenizer/codec"

	"osr/internal/tokens"
)

// A cost cap rests on Count being no less than a provider's count. o200k_base is that of OpenAI's current models.
func TestAgainstAProvidersTokenizer(t *testing.T) {
	provider := codec.NewO200kBase()
	for name, sample := range map[string]string{
		"English":  "The committee met on a wet morning, and agreed to put the question off until the spring. ",
		"code":     "func sum(values []int) (total int) {\n\tfor _, v := range values {\n\t\ttotal += v\n\t}\n\treturn total\n}\n",
		"German":   "Der Ausschuss tagte an einem nassen Morgen und verschob die Frage auf das Frühjahr. ",
		"Russian":  "Комитет собрался дождливым утром и отложил вопрос до весны. ",
		"Japanese": "委員会は雨の朝に開かれ、その問題を春まで延期することにした。",
	} {
		text := strings.Repeat(sample, 100) // Long enough to be counted in pieces.
		billed, err := provider.Count(text)
		if err != nil {
			t.Fatal(err)
		}
		if count := tokens.Count(text); count < billed || count > 2*billed {
			t.Errorf("%s: Count = %d, want from %d to twice that", name, count, billed)
		}
		if estimate := tokens.Estimate(text); estimate < billed/2 || estimate > 5*billed/2 {
			t.Errorf("%s: Estimate = %d, want about %d", name, estimate, billed)
		}
	}
}

func TestCount(t *testing.T) {
	for _, tt := range []struct {
		texts []string
		want  int
	}{
		{nil, 0},
		{[]string{"Hello world", "", "Hello"}, 3},
		{[]string{"1234567890"}, 10},
		{[]string{strings.Repeat("7", 5000)}, 5000},
	} {
		if got := tokens.Count(tt.texts...); got != tt.want {
			t.Errorf("Count(%.20q) = %d, want %d", tt.texts, got, tt.want)
		}
	}
}

func TestAnyTextIsCounted(t *testing.T) {
	for _, text := range []string{"<|endoftext|>", "\xff\x80\x00", strings.Repeat("😀", 600)} {
		if got := tokens.Count(text); got < 1 || got > len(text) {
			t.Errorf("Count(%.20q) = %d, want from 1 to %d", text, got, len(text))
		}
	}
}
