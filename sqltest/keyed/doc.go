// Package keyed tests keyed tables through SQL, embedded and on clusters.
package keyed
