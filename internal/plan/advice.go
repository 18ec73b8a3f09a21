package plan

// advice picks the words for whoever wrote the wish: in a file, or as a command's flags.
func (f Facts) advice(inFile, asFlags string) string {
	if f.oneOff {
		return asFlags
	}
	return inFile
}

// option names an add-on's option as its writer knows it.
func (f Facts) option(key string) string {
	if key == "reinstall" || key == "downgrade" {
		return f.advice("`"+key+": allow`", "--allow-"+key)
	}
	return f.advice("`"+key+"`", "--"+key)
}

// give says how to write an option.
func (f Facts) give(key string) string { return f.advice("set ", "pass ") + f.option(key) }
