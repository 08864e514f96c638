package faults

import (
	"strings"
	"testing"
)

// cannotPreallocate fails if room can be had without writing, or if that breaks
// posix_fallocate, holes, or an ioctl outside the family of FS_IOC_RESVSP.
const cannotPreallocate = `cd ~; touch file
	for mode in "" --keep-size --zero-range; do fallocate $mode -l 1M file && exit 1; done
	fallocate --posix -l 1M file; test $(stat -c %b file) -ge 2048
	fallocate --punch-hole -l 1M file
	perl -e 'open F, "+<file" or die; $range = pack "x8 q q x24", 0, 1 << 20;
		for (0x40305828, 0x4030582a, 0x40305839) { ioctl F, $_, $range; $!{EOPNOTSUPP} or die "$_: $!" }
		for (0..255) { ioctl F, $_ << 8 | 0xfe, 0; $!{$_ == ord "X" ? "EOPNOTSUPP" : "ENOTTY"} or die "family $_: $!" }'
	test $(stat -c %b file) = 0`

// These writers are slow, so that a loaded machine still has the time to stop them.
func TestRogueCannotFillTheDisk(t *testing.T) {
	t.Parallel()
	h := newRogueHost(t, "mount -t tmpfs -o size=600m,nr_inodes=16k rogue ../disk", `min_free = "480m"`)

	h.do(`aether shell friend -- sh -ec "$0"`, cannotPreallocate)

	h.do(`aether run -d --network none --name rogue -- sh -c 'trap "" TERM; while head -c 4M /dev/zero >>/tmp/big; do sleep 0.03; done'`)
	h.pausesRogue()
	// It is paused again if it goes on, and killed if it uses its time to stop for that.
	h.do("aether resume rogue")
	h.pausesRogue()
	h.do("aether stop --timeout 10m rogue")
	h.removesRogue()

	// What another program takes is not a run's fault.
	h.do("for n in 1 2 3 4; do head -c 50M /dev/zero >>../disk/other; sleep 0.1; done")
	h.neighbourWorks()
	h.do("rm ../disk/other")

	h.startRogue()
	h.unleash("cd ~; seq $(($(stat -f -c %d .) - 2100)) | xargs touch; n=0; while touch $(seq -f $n-%g 20); do n=$((n + 1)); sleep 0.05; done")
	h.pausesRogue()
	h.do("aether stop --timeout 0s rogue")
	h.removesRogue()
}

func (h *rogueHost) pausesRogue() {
	h.t.Helper()
	h.awaits("paused: it was filling the disk", "aether ps | grep ^rogue")
	h.t.Log("paused with bytes and inodes left:", h.do(`df -h --output=avail,iavail "$STATE" | tail -1`))
	h.neighbourWorks()
}

func (h *rogueHost) removesRogue() {
	h.t.Helper()
	if output := h.do("aether logs rogue; aether rm --discard rogue"); strings.Contains(output, "No space") {
		h.t.Errorf("the disk was full:\n%s", output)
	}
}
