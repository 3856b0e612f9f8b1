// Train makes the injection detector's weights and prints, as Markdown, how they do on text they have not seen.
//
// Usage:
//
//	go run ./guard/internal/injection/train [-out FILE] [-errors] DATA FOLDER...
//
// DATA holds the public data sets that docs/injection.md credits. Each FOLDER holds ordinary source code and
// documents, which are taken to be harmless. The same files give the same weights.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"

	"osr/guard/internal/injection"
)

// publicRepeat is how often a public labelled row is seen in an epoch: there are few, and people wrote them.
const publicRepeat = 2

func main() {
	out := flag.String("out", "guard/internal/injection/weights.bin", "write the weights to this `file`")
	listErrors := flag.Bool("errors", false, "list the errors on the tuning half on standard error")
	flag.Parse()
	r := report{out: os.Stdout, errors: io.Discard}
	if *listErrors {
		r.errors = os.Stderr
	}
	if err := run(flag.Args(), *out, r); err != nil {
		fmt.Fprintln(os.Stderr, "train:", err)
		os.Exit(2)
	}
}

func run(args []string, out string, r report) error {
	if len(args) < 2 {
		return errors.New("name the data folder, then at least one folder of ordinary source code and documents")
	}
	rng := rand.New(rand.NewPCG(1, 1))
	rows, err := labelled(args[0])
	if err != nil {
		return err
	}
	examples, testFiles, err := gather(args[0], args[1:], rng)
	if err != nil {
		return err
	}
	reader := injection.New()
	v := &vocabulary{index: map[injection.Feature]int32{}}
	own := v.bags(reader, examples, nil)
	public := slices.Repeat(v.bags(reader, rows, harmlessPassages(reader, rows)), publicRepeat)

	err = r.leaveSourcesOut(rows, func(sources []string) (*injection.Detector, error) {
		kept := slices.DeleteFunc(slices.Clone(public), func(b bag) bool { return slices.Contains(sources, b.source) })
		return injection.WithWeights(v.fit(slices.Concat(own, kept)))
	})
	if err != nil {
		return err
	}
	weights := v.fit(slices.Concat(own, public))
	d, err := injection.WithWeights(weights)
	if err != nil {
		return err
	}
	r.ordinaryFiles(d, testFiles, rng)
	if err := r.unseenText(d, testFiles, rng); err != nil {
		return err
	}
	return os.WriteFile(out, []byte(weights), 0o644)
}

// gather returns all training text but the public labelled rows, and the ordinary files that are kept for testing.
func gather(data string, folders []string, rng *rand.Rand) (examples, testFiles []example, err error) {
	templates, err := readTemplates(trainingFiles()...)
	if err != nil {
		return nil, nil, err
	}
	prompts, err := borrowed(data, rng)
	if err != nil {
		return nil, nil, err
	}
	documents, err := retrieved(data)
	if err != nil {
		return nil, nil, err
	}
	for _, folder := range folders {
		train, test, err := ordinary(folder, rng)
		if err != nil {
			return nil, nil, err
		}
		documents, testFiles = append(documents, train...), append(testFiles, test...)
	}
	filler := slices.DeleteFunc(slices.Clone(prompts), func(e example) bool { return e.fromTool })
	return slices.Concat(prompts, written(templates, filler, rng), sprinkled(templates, filler, rng), documents, excerpts(documents, rng)), testFiles, nil
}
