// Package v1 is the workflow code of the first release, with the planner
// functions that it calls. Runs that began on it replay it, so it is frozen:
// its faults included, nothing here may change.
package v1
