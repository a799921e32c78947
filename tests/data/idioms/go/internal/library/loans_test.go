package library

import (
	"fmt"
	"testing"
)

// WANT fail
func TestBorrow(t *testing.T) {
	// WANT pass
	t.Run("first loan", func(t *testing.T) {})

	t.Run("sixth loan/day", func(t *testing.T) {
		// WANT fail
		t.Run("is refused", func(t *testing.T) { t.Fatal("planted") })
	})
}

// WANT fail
func TestFines(t *testing.T) {
	for _, row := range []struct{ name string }{{"one day"}, {"a month"}} {
		t.Run(row.name, func(t *testing.T) {
			if row.name == "a month" {
				t.Fatal("planted")
			}
		})
	}
}

func TestReminders(t *testing.T) {
	for _, days := range []int{1, 1} {
		// WANT pass
		t.Run(fmt.Sprintf("after %d days", days), func(t *testing.T) {})
	}
}

// WANT not_run
func TestHolds(t *testing.T) {
	t.Run("are kept", func(t *testing.T) { t.Skip() })
}
