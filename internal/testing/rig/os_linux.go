package rig

import (
	"os/exec"
	"syscall"
)

// dieWithParent covers the ends that skip Close, such as a test's timeout.
func dieWithParent(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
}

const maxrssUnit = 1024
