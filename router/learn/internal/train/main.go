// Command train fits the built-in model of task, difficulty and answer length.
//
//	go run ./router/learn/internal/train -data DIR -out router/learn/internal/builtin/weights.bin
//
// DIR has a folder for each data set, holding a data.jsonl of outcome rows. The
// last 30% of each set is for testing, and no prompt in it is trained on.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"

	"osr/router/learn/internal/builtin"
)

func main() {
	data := flag.String("data", "", "the `folder` of data sets")
	without := flag.String("without", "", "a `set` to leave out, with the prompts that other sets share with it")
	out := flag.String("out", "", "the `file` to write")
	flag.Parse()
	if err := train(*data, *without, *out); err != nil {
		fmt.Fprintln(os.Stderr, "train:", err)
		os.Exit(2)
	}
}

func train(data, without, out string) error {
	if data == "" || out == "" {
		return errors.New("give both -data and -out")
	}
	labelled, err := readLabelled()
	if err != nil {
		return err
	}
	sets, err := readSets(data, without)
	if err != nil {
		return err
	}
	return os.WriteFile(out, []byte(builtin.Fit(labelled, sets)), 0o644)
}
