# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Bash completion for iolat.

# Those that the module tracks now, by the kernel's name and by device-mapper's.
_iolat_devices() {
	local folder disk

	for folder in /sys/block/*/iolat; do
		[ -d "$folder" ] || continue
		disk=${folder%/iolat}
		echo "${disk##*/}"
		cat "$disk/dm/name" 2>/dev/null
	done
}

_iolat_options() {
	local replay="-f --from --to"
	local report="-w -r -l -q -v -H -p -j --bars --fail-if --fine --op --percentiles --phase --sort --sum"

	case $1 in
	why) echo -j "$replay" ;;
	watch) echo --op --phase "$replay" ;;
	run) echo "$report" -o --record --no-files -- ;;
	list) echo -H -j -p "$replay" ;;
	slow) echo -H -j -p --follow --op --phase --stuck "$replay" ;;
	top) echo -H -j -n -p -v --by --limit --op --phase --sort "$replay" ;;
	export) echo -o --op --le --with --include --exclude "$replay" ;;
	record) echo -o --fsync --keep --no-files ;;
	heatmap) echo -o -p -v --axis --by --min --max --op --phase --scale --shade "$replay" ;;
	report) echo -o "$replay" ;;
	diff) echo -H -j -p --op --percentiles --phase --sum "$replay" ;;
	overhead) echo -j --rounds --seconds --depth --jobs --yes ;;
	check) echo -j --max-age ;;
	threshold) echo -H -j -p --op --stuck --all ;;
	reset | enable | disable) echo --all ;;
	*) echo "$report" -y -n -T --version "$replay" ;;
	esac
	echo --help
}

# Offer the lines of standard input. Not with compgen -W, which would expand a device's name.
_iolat_offer() {
	local word

	while IFS= read -r word; do
		printf -v word %q "$word"
		[[ $word != "$1"* ]] || COMPREPLY+=("$word")
	done
}

_iolat() {
	local word=$2 before=$3 command=${COMP_WORDS[1]} words='' i

	COMPREPLY=()
	# What follows the -- of run is another command line.
	for ((i = 2; i < COMP_CWORD; i++)); do
		[[ $command = run && ${COMP_WORDS[i]} = -- ]] || continue
		compopt -o default
		((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
		return
	done
	if [ "$before" = = ]; then
		before=${COMP_WORDS[COMP_CWORD - 2]}
	fi
	case $before in
	--op) words="read write flush discard fsync" ;;
	--phase)
		words="total disk queue admit full"
		[[ $command != top && $command != slow ]] || words="total admit full"
		;;
	--sort) words="name iops bw mean wait p50 p99 p99.9 max outliers errors" ;;
	--by)
		words="cgroup process user partition class offset wait file"
		[ "$command" != heatmap ] || words="device op host"
		;;
	--axis) words="latency size offset utilization cpu" ;;
	--scale | --shade) words="log linear" ;;
	--with) words="disk queue admit full size cgroup" ;;
	-T) words="u d" ;;
	export) words=prometheus ;;
	--fail-if | --rounds | --seconds | --depth | --jobs | --max-age) return ;;
	--le | --percentiles | --include | --exclude | --from | --to | --keep | --min | --max | --limit)
		return
		;;
	-o | --output | -f | --file | --record | diff)
		compopt -o default
		return
		;;
	*)
		case $word in
		-*) words=$(_iolat_options "$command") ;;
		/* | .*) compopt -o default ;;
		*)
			[ "$COMP_CWORD" != 1 ] ||
				words="why watch list slow top run export record heatmap report diff
					overhead check threshold reset enable disable help version"
			_iolat_offer "$word" < <(_iolat_devices)
			;;
		esac
		;;
	esac
	mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -F _iolat iolat
