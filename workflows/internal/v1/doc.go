// Package v1 is the workflow code of the first release, with the planner
// functions that it calls. Runs that began on it replay it, so it is frozen:
// faults and all, it must go on giving the same commands in the same order.
package v1
