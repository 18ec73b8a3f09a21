package model

// Support is what a vendor says about where an installed version runs, and for how long.
// Vendors revise it, so it is read afresh and never stored.
type Support struct {
	// Ranges are semver constraints on the cluster's version, for its own platform. All have to hold.
	Ranges     []string
	Deprecated bool
	// Bundled says that it comes with the cluster or with another add-on, and is upgraded with that.
	Bundled bool
}

// Lifetime is when a vendor stops serving one minor version of a platform.
type Lifetime struct {
	Platform string
	// Minor is like "1.31".
	Minor string
	// EndOfService is the vendor's own text, which need not be a date.
	EndOfService string
}
