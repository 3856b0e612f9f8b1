package eval_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"osr/configs"
	"osr/eval"
)

// The configuration keeps personal data on the model "small", so the second row is a miss.
func Example() {
	ctx := context.Background()
	config, err := configs.Load(ctx, configs.Source{File: "testdata/osr.yaml", BuiltinPrices: true})
	if err != nil {
		log.Fatal(err)
	}
	const rows = `prompt,expect,never
Refund card 4111 1111 1111 1111,,big
Charge card 4111 1111 1111 1111,big,
`
	data, err := eval.Read("checks.csv", strings.NewReader(rows), config)
	if err != nil {
		log.Fatal(err)
	}
	result, err := data.Evaluate(ctx, eval.Options{Gate: eval.Gate{MinAccuracy: new(0.9)}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Accuracy(), result.Failures())
	// Output: 0.5 [accuracy: is 50.0%, and must be at least 90.0%]
}
