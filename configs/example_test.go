package configs_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"osr/configs"
)

func ExampleLoad() {
	config, err := configs.Load(context.Background(), configs.Source{File: "testdata/every_key.yaml"})
	if err != nil {
		log.Fatal(err)
	}
	entry := config.Entry("small")
	fmt.Println(entry.Provider, entry.OnPrem, entry.Price.Output)
	// Output: rack true 0.4
}

func ExampleProblems() {
	_, err := configs.Load(context.Background(), configs.Source{File: "testdata/typo.yaml"})
	problems, _ := errors.AsType[configs.Problems](err)
	for _, problem := range problems {
		fmt.Println(problem)
	}
	// Output:
	// testdata/typo.yaml:3: unknown key "qualty"; did you mean "quality"?
	// testdata/typo.yaml:5: unknown alias target "bgi"; did you mean "big"?
}
