package library

import "testing"

// WANT pass
func TestBorrow(t *testing.T) {}
