package blocks

import (
	"encoding/json"
	"reflect"
)

// Defaults fills the zero fields of a settings struct from their tags, which
// hold JSON or a bare word: `default:"48"`, `default:"[3,3,9,3]"`. It refuses a
// negative number in such a field. The store treats a zero field and its
// default as the same setting.
func Defaults[Settings any](settings Settings) Settings {
	value := reflect.ValueOf(&settings).Elem()
	for i := range value.NumField() {
		field, about := value.Field(i), value.Type().Field(i)
		text, tagged := about.Tag.Lookup("default")
		switch {
		case !tagged:
		case field.CanInt() && field.Int() < 0, field.CanFloat() && !(field.Float() >= 0):
			Refuse("%s.%s is %v: it must be positive, or 0 for the default of %s", value.Type().Name(), about.Name, field, text)
		case !field.IsZero():
		case field.Kind() == reflect.String:
			field.SetString(text)
		default:
			if err := json.Unmarshal([]byte(text), field.Addr().Interface()); err != nil {
				Refuse("the default of %s.%s: %v", value.Type().Name(), about.Name, err)
			}
		}
	}
	return settings
}
