# The lab's stand-in GPUs, as their device files and /proc/driver/nvidia describe them. Needs only perl-base.
package StandInGpu;
use v5.36;
use Errno qw(ENXIO);

use constant O_PATH => 0x200000;
use constant FOLDER => '/proc/driver/nvidia/gpus';

sub describe ($address) {
    open my $file, '<', FOLDER . "/$address/information" or return;
    my %gpu = map { /^([^:]+):\s*(.*)/ } <$file>;
    return { %gpu, device => "/dev/nvidia$gpu{'Device Minor'}" };
}

# The kernel asks the cgroup first (EPERM) and only then looks for a driver (ENXIO).
sub may_open ($device) {
    return open(my $file, '<', $device) || $! == ENXIO;
}

# The GPUs that this process may use, in the order of their PCI addresses.
sub visible () {
    opendir my $folder, FOLDER or return;
    return grep { may_open($_->{device}) } map { describe($_) } sort grep { !/^\./ } readdir $folder;
}

# Returns a handle on each visible GPU. O_PATH needs no driver, and shows in /proc/PID/fd like any other open.
sub hold () {
    return map { sysopen my $handle, $_->{device}, O_PATH or die "$_->{device}: $!\n"; $handle } visible();
}

1;
