package guard_test

import (
	"fmt"
	"log"

	"osr/guard"
)

func Example() {
	g, err := guard.New(guard.Options{})
	if err != nil {
		log.Fatal(err)
	}
	texts := []guard.Text{
		{Role: guard.User, Content: "Send the receipt to ana@okafor.net."},
		{Role: guard.Assistant, Content: `{"to":"ana\u0040okafor.net","card":4111111111111111}`, JSON: true},
	}
	mask := guard.NewMask(texts, g.Screen(texts).Spans)
	for i := range texts {
		masked, _ := mask.Apply(i)
		fmt.Println(masked)
	}
	answer := mask.Stream(false)
	fmt.Println(answer.Write("Sent to [EMA") + answer.Write("IL_1].") + answer.Flush())
	// Output:
	// Send the receipt to [EMAIL_1].
	// {"to":"[EMAIL_1]","card":"[CREDIT_CARD_1]"}
	// Sent to ana@okafor.net.
}
