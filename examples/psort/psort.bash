# shellcheck shell=bash
# Completion for psort(1). Where it offers nothing, bash offers files.

_psort() {
	local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} words=

	# bash cuts --option=value into three words.
	if [[ $word == = ]]; then
		word=
	elif [[ $option == = ]]; then
		option=${COMP_WORDS[COMP_CWORD - 2]}
	elif [[ $option == --check ]]; then
		option=
	fi
	case $option in
	--sort) words='general-numeric human-numeric month numeric random version' ;;
	--check) words='diagnose-first quiet silent' ;;
	--dates) words='dmy mdy' ;;
	--format) words='lines string buffer' ;;
	--transport) words='threads pipe file socket shm' ;;
	--codec) words='buffer string' ;;
	--compress-program)
		mapfile -t COMPREPLY < <(compgen -c -- "$word")
		return
		;;
	-T | --temporary-directory)
		mapfile -t COMPREPLY < <(compgen -d -- "$word")
		return
		;;
	*) [[ $word != -* ]] || words=$("${1:-psort}" --help | grep -oE -e '--[a-z][a-z0-9-]*') ;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _psort psort
