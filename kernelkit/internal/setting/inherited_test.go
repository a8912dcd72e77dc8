package setting

import (
	"reflect"
	"testing"
)

type base struct{}

func (base) Forward() int  { return 1 }
func (base) Revision() int { return 1 }

type (
	unchanged      struct{ base }
	overriding     struct{ base }
	byPointer      struct{ base }
	revised        struct{ base }
	deeper         struct{ revised }
	generic[T any] struct{ base }
)

func (overriding) Forward() int  { return 2 }
func (*byPointer) Forward() int  { return 2 }
func (revised) Forward() int     { return 2 }
func (*revised) Revision() int   { return 1 }
func (deeper) Stages()           {}
func (generic[T]) Forward() int  { return 2 }
func (generic[T]) Revision() int { return 2 }

func TestBehaviourOfOnesOwnNeedsARevisionOfOnesOwn(t *testing.T) {
	for part, want := range map[any]bool{base{}: false, unchanged{}: false, overriding{}: true, byPointer{}: true, revised{}: false, deeper{revised{base{}}}: true, generic[int]{base{}}: false} {
		if got := inheritsRevision(reflect.TypeOf(part)); got != want {
			t.Errorf("%T inherits its revision: %v", part, got)
		}
	}
}
