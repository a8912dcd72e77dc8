package setting

import (
	"encoding/json"
	"testing"
)

func TestSpellLeavesNothingOut(t *testing.T) {
	type inner struct {
		Width  int     `default:"8"`
		Scale  float64 `zero:"49"`
		Plain  bool
		Hidden int `json:"-"`
	}
	got, err := json.Marshal(Spell([]any{&inner{}, nil}).(object)[valueMember])
	if want := `[{"$type":"setting.inner","Plain":false,"Scale":49,"Width":8},null]`; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
