package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"osr/configs"
	"osr/eval"
	"osr/internal/gcpace"
)

// knowledgeFlags say what the router has learned. By default that is nothing, so that a laptop and CI agree.
type knowledgeFlags struct {
	state, train string
	learned      bool
}

func (f *knowledgeFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.state, "state", "", "start from a `file` that \"osr learned export\" wrote")
	flags.BoolVar(&f.learned, "learned", false, "start from what data_dir has learned")
	flags.StringVar(&f.train, "train", "", "learn this `file` first, in memory only")
	cmd.MarkFlagsMutuallyExclusive("state", "learned")
}

// prepareEval loads the configuration, the rows and what the router is to know.
func (a *app) prepareEval(cmd *cobra.Command, path string, f *knowledgeFlags) (data *eval.Dataset, known eval.Knowledge, err error) {
	source := a.source()
	source.BuiltinPrices = !f.learned && source.DataDir == ""
	config, err := a.load(cmd.Context(), source)
	if err != nil {
		return nil, known, err
	}
	gcpace.SpareMemory(config)
	data, err = readDataset(cmd, path, config)
	if err == nil && cmd.Flags().Changed("train") {
		known.Train, err = readDataset(cmd, f.train, config)
	}
	switch {
	case err != nil:
	case cmd.Flags().Changed("state"):
		known.State, err = readState(f.state)
	case f.learned && !hasLedger(config):
		err = fmt.Errorf("%s has learned nothing; leave out --learned, or name the right folder with --data-dir", config.DataDir)
	case f.learned:
		known.State, err = learnedState(cmd.Context(), config)
	}
	return data, known, err
}

func readDataset(cmd *cobra.Command, path string, config *configs.Config) (*eval.Dataset, error) {
	file, err := openInput(cmd, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return eval.Read(path, file, config)
}
