package catalogue_test

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"osr/catalogue"
)

func TestTheLowestAmountCanBeShown(t *testing.T) {
	if got := catalogue.Money(math.MinInt64).String(); got != "-9223372036.854775808" {
		t.Errorf("it reads %s", got)
	}
}

func TestJSONThatIsNoNumberLeavesAnAmountAlone(t *testing.T) {
	amount := catalogue.USD(2)
	if err := json.Unmarshal([]byte("null"), &amount); err != nil || amount != catalogue.USD(2) {
		t.Errorf("null gives $%s, %v", amount, err)
	}
	if err := json.Unmarshal([]byte(`"$3"`), &amount); err == nil || !strings.Contains(err.Error(), "write a number") || amount != catalogue.USD(2) {
		t.Errorf("a text gives $%s, %v", amount, err)
	}
}
