package embed

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"osr/internal/embed/internal/kernel"
)

// The files of a model's folder. The last three are optional.
const (
	configFile    = "config.json"
	tokenizerFile = "tokenizer.json"
	weightsFile   = "model.safetensors"
	sentenceFile  = "sentence_bert_config.json"
	modulesFile   = "modules.json"
	poolingFile   = "1_Pooling/config.json"
)

// defaultDigest is what identify computes for the default model at its pinned revision.
const defaultDigest = "771d3c5fee5b"

// shape is what the folder's settings say about the model.
type shape struct {
	Type       string  `json:"model_type"`
	Activation string  `json:"hidden_act"`
	Position   string  `json:"position_embedding_type"`
	Width      int     `json:"hidden_size"`
	Inner      int     `json:"intermediate_size"`
	Heads      int     `json:"num_attention_heads"`
	Layers     int     `json:"num_hidden_layers"`
	Words      int     `json:"vocab_size"`
	Positions  int     `json:"max_position_embeddings"`
	Segments   int     `json:"type_vocab_size"`
	Epsilon    float32 `json:"layer_norm_eps"`
	MaxTokens  int     `json:"max_seq_length"`
	Lowercase  bool    `json:"do_lower_case"`
	// FirstToken makes the vector that of the first token, instead of the mean of all.
	FirstToken bool `json:"-"`
}

func readShape(dir string) (shape, error) {
	s := shape{Activation: "gelu", Position: "absolute", Segments: 2, Epsilon: 1e-12}
	if err := readJSON(dir, configFile, &s); err != nil {
		return s, err
	}
	var modules []struct{ Type string }
	pooling := map[string]any{}
	if err := errors.Join(
		optional(readJSON(dir, sentenceFile, &s)),
		optional(readJSON(dir, modulesFile, &modules)),
		optional(readJSON(dir, poolingFile, &pooling)),
	); err != nil {
		return s, err
	}
	for _, module := range modules {
		switch module.Type[strings.LastIndex(module.Type, ".")+1:] {
		case "Transformer", "Pooling", "Normalize":
		default:
			return s, unsupported(modulesFile, "a module of type %q", module.Type)
		}
	}
	if s.MaxTokens < 2 || s.MaxTokens > s.Positions {
		s.MaxTokens = s.Positions
	}
	switch mode := poolingMode(pooling); mode {
	case "", "mean", "mean_tokens":
	case "cls", "cls_token":
		s.FirstToken = true
	default:
		return s, unsupported(poolingFile, "pooling by %q", mode)
	}
	return s, s.check()
}

// poolingMode reads either way in which sentence-transformers has written it: a name, or a flag for each mode.
func poolingMode(settings map[string]any) string {
	if mode, ok := settings["pooling_mode"]; ok {
		return fmt.Sprint(mode)
	}
	var modes []string
	for key, value := range settings {
		if mode, ok := strings.CutPrefix(key, "pooling_mode_"); ok && value == true {
			modes = append(modes, mode)
		}
	}
	return strings.Join(modes, " and ")
}

func (s shape) check() error {
	switch {
	case s.Type != "bert":
		return unsupported(configFile, "a model of type %q", s.Type)
	case s.Activation != "gelu":
		return unsupported(configFile, "the activation %q", s.Activation)
	case s.Position != "absolute":
		return unsupported(configFile, "positions of type %q", s.Position)
	case min(s.Width, s.Inner, s.Heads, s.Layers, s.Words, s.Segments, s.Positions-1) < 1:
		return fmt.Errorf("%s: a size is missing or too small", configFile)
	case s.Width%s.Heads != 0 || s.Width/s.Heads%kernel.Columns != 0 || s.Inner%kernel.Columns != 0:
		return unsupported(configFile, "heads or layers whose width is not a multiple of %d", kernel.Columns)
	}
	return nil
}

func unsupported(file, format string, args ...any) error {
	return fmt.Errorf("%s: osr cannot run %s; use a BERT model such as %s, or serve this one as an embedding entry",
		file, fmt.Sprintf(format, args...), Default)
}

func readJSON(dir, name string, into any) error {
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func optional(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// identify names a model by its content. It reads samples of the large files, since hashing them
// whole would slow every start, and training leaves no stretch of the weights as it was.
func identify(dir string, s shape) (string, error) {
	hash := sha256.New()
	fmt.Fprintln(hash, s.Width, s.Heads, s.Layers, s.MaxTokens, s.Lowercase, s.FirstToken)
	for _, name := range []string{tokenizerFile, weightsFile} {
		if err := sample(hash, filepath.Join(dir, name)); err != nil {
			return "", err
		}
	}
	digest := fmt.Sprintf("%.6x", hash.Sum(nil))
	if digest == defaultDigest {
		return Default, nil
	}
	return fmt.Sprintf("bert-L%d-H%d-%s", s.Layers, s.Width, digest), nil
}

func sample(w io.Writer, path string) error {
	const samples, sampleSize = 64, 4096
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	fmt.Fprintln(w, info.Size())
	for i := range int64(samples) {
		if _, err := io.Copy(w, io.NewSectionReader(file, info.Size()*i/samples, sampleSize)); err != nil {
			return err
		}
	}
	return nil
}
