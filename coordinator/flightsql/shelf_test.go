package flightsql

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAShelfForgetsWhatIsLongestUnused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShelf[int](time.Hour)
		swept := 0
		s.swept = func(value int) { swept += value }
		has := func(name string) bool { _, found := s.get(name); return found }
		used, abandoned := s.add(1, 0), s.add(2, 0)
		for range 3 {
			if time.Sleep(40 * time.Minute); !has(used) {
				t.Fatal("a value in use expired")
			}
		}
		if has(abandoned) || swept != 2 {
			t.Error("an abandoned value outlived its time")
		}
		for range shelfItems {
			s.add(0, 0)
		}
		if has(used) || len(s.byName) != shelfItems {
			t.Errorf("the shelf holds %d values", len(s.byName))
		}
		if first, second := s.add(1, shelfBytes/2+1), s.add(2, shelfBytes/2); has(first) || !has(second) || s.bytes != shelfBytes/2 {
			t.Errorf("the shelf holds %d bytes", s.bytes)
		}
	})
}
