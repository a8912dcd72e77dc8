package setting

import (
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type model interface{ isModel() }

type wide struct {
	Width int
	Rate  float32
}

type deep struct{ Inner model }

type level int

func (wide) isModel()       {}
func (wide) Revision() int  { return 2 }
func (*deep) isModel()      {}
func (level) isModel()      {}
func (level) Revision() int { return 7 }

type recipe struct {
	Steps  uint64
	Preset string `json:"-"`
}

type settings struct {
	Name   string
	Model  model
	Alpha  float64 `json:"alpha,omitempty"`
	Recipe recipe
	Phases []recipe
	Seed   *int
	Shift  complex128
	Grid   [2]int
	Extra  map[string]float64
	Hook   func()
	cache  int
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err, kind error, parts ...string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		t.Fatalf("got error %v, want %v with %q", err, kind, parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error %q lacks %q", err, part)
		}
	}
}

func TestCanonical(t *testing.T) {
	type withPart struct{ Part wide }
	type embedding struct{ Reviser }
	for _, c := range []struct {
		settings any
		want     string
	}{
		{settings{Recipe: recipe{Preset: "quick"}, Phases: []recipe{}}, `{"$type":"setting.settings"}`},
		{&settings{Alpha: math.Nextafter(0.3, 1), Name: "a"}, `{"$type":"setting.settings","Name":"a","alpha":0.30000000000000004}`},
		{settings{Model: wide{}}, `{"$type":"setting.settings","Model":{"$revision":2,"$type":"setting.wide"}}`},
		{settings{Model: level(3)}, `{"$type":"setting.settings","Model":{"$revision":7,"$type":"setting.level","$value":3}}`},
		{settings{Seed: new(0), Phases: []recipe{{}}}, `{"$type":"setting.settings","Phases":[{}],"Seed":0}`},
		{withPart{}, `{"$type":"setting.withPart","Part":{"$revision":2}}`},
		{embedding{}, `{"$type":"setting.embedding"}`},
		{struct{ B, A, Later int }{B: 1, A: 2}, `{"A":2,"B":1}`},
	} {
		if got := string(must(Canonical(c.settings))); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

type Reviser interface{ Revision() int }

func TestCanonicalRefusesWhatItCannotSee(t *testing.T) {
	loop := &deep{}
	loop.Inner = loop
	for want, s := range map[string]settings{
		"settings.Alpha is NaN":         {Alpha: math.NaN()},
		"settings.Model.Rate is +Inf":   {Model: wide{Rate: float32(math.Inf(1))}},
		"settings.Hook is a func()":     {Hook: func() {}},
		"settings.cache is set but":     {cache: 1},
		"settings.Model is a nil":       {Model: (*deep)(nil)},
		"not UTF-8":                     {Name: "\xff"},
		"cannot refer to themselves":    {Model: loop},
		`settings.Extra["a"] is -Inf: `: {Extra: map[string]float64{"a": math.Inf(-1)}},
	} {
		_, err := Canonical(s)
		wantError(t, err, nil, want)
	}
}

func TestDecodeInvertsCanonical(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		leaf := wide{rapid.Int().Draw(t, "width"), rapid.Float32().Draw(t, "rate")}
		want := settings{
			Name:   rapid.String().Draw(t, "name"),
			Model:  rapid.SampledFrom([]model{nil, leaf, &deep{leaf}, &deep{}, level(4)}).Draw(t, "model"),
			Alpha:  rapid.Float64().Draw(t, "alpha"),
			Phases: []recipe{{}, {Steps: rapid.Uint64().Draw(t, "steps")}},
			Seed:   rapid.Ptr(rapid.Int(), true).Draw(t, "seed"),
			Shift:  complex(rapid.Float64().Draw(t, "re"), 1),
			Grid:   [2]int{0, rapid.Int().Draw(t, "grid")},
			Extra:  rapid.MapOfN(rapid.String(), rapid.Float64(), 1, 3).Draw(t, "extra"),
		}
		got := settings{Recipe: recipe{Steps: 9}}
		if err := Decode(must(Canonical(want)), &got, wide{}, &deep{}, level(0)); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v; want %+v", got, err, want)
		}
	})
}

func TestDecodeOfOtherVersions(t *testing.T) {
	var s settings
	if err := Decode([]byte(`{"Model":{"$type":"setting.wide","$revision":1,"Width":3}}`), &s, wide{}); err != nil || s.Model != (wide{Width: 3}) {
		t.Errorf("a superseded revision gave %+v, %v", s, err)
	}
	wantError(t, Decode([]byte(`{"Model":{"$type":"main.Mine"}}`), &s, wide{}), ErrUnknownType, "settings.Model", "main.Mine")
	wantError(t, Decode([]byte(`{"Recipe":{"Warmup":3}}`), &s), nil, "settings.Recipe", "Warmup")
	wantError(t, Decode([]byte(`{"Name":3}`), &s), nil, "settings.Name")
}
