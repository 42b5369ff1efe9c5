// Package layers holds the test that keeps imports pointing one way.
package layers
