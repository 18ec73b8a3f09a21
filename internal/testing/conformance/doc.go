// Package conformance holds the tests that every provider must pass against
// the simulator. A new provider adds one entry to its clouds.
package conformance
