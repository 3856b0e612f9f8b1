package embed_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"osr/internal/embed"
	"osr/internal/embed/embedtest"
)

func TestAModelThatIsMendedNeedsNoRestart(t *testing.T) {
	tiny := embedtest.Write(t, embedtest.Tiny)
	weights, err := os.ReadFile(filepath.Join(tiny.Dir, "model.safetensors"))
	if err != nil {
		t.Fatal(err)
	}
	var cache embed.Cache
	use := func() (*embed.Model, error) {
		model, err := cache.Open(tiny.Dir)
		if err == nil {
			_, err = model.Embed(t.Context(), []string{"abc"})
		}
		return model, err
	}

	tiny.Put(t, "model.safetensors", weights[:len(weights)/2])
	damaged, err := use()
	if err == nil || !strings.Contains(err.Error(), "osr index") {
		t.Fatalf("half of the weights give %v; want a failure with its fix", err)
	}
	if again, _ := use(); again != damaged {
		t.Error("the same damaged files were read again")
	}

	tiny.Put(t, "model.safetensors", weights)
	mended, err := use()
	if err != nil || mended.Name() == damaged.Name() {
		t.Fatalf("the mended model gives %v, under the name %s", err, mended.Name())
	}
	if again, _ := use(); again != mended {
		t.Error("a sound model was not kept")
	}
}
