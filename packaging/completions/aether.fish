# Completion of aether for fish. Written by make generate.

function __aether_runs
    aether ps --json 2>/dev/null | grep -o '"name":"[A-Za-z0-9_-]*"' | cut -d '"' -f 4
end

# Whether the words so far, after the program's name, match a pattern.
function __aether_after
    set -l words (commandline -opc)
    set words[1] aether
    string match -qr -- "^$argv[1]\$" "$words"
end

complete -c aether -f
complete -c aether -l help -d 'show help'

complete -c aether -n "__aether_after 'aether'" -a run -d 'start an agent in a container, on its own checkout of this repository'
complete -c aether -n "__aether_after 'aether'" -a ps -d 'list runs: who works, who waits and for what, and who needs you'
complete -c aether -n "__aether_after 'aether'" -a top -d 'watch and steer all runs, with those that need you first'
complete -c aether -n "__aether_after 'aether'" -a show -d 'describe a run'
complete -c aether -n "__aether_after 'aether'" -a logs -d 'print what a run\'s terminal has shown, as plain text'
complete -c aether -n "__aether_after 'aether'" -a attach -d 'join a run\'s terminal'
complete -c aether -n "__aether_after 'aether'" -a say -d 'type a line into a run\'s terminal, and press Enter'
complete -c aether -n "__aether_after 'aether'" -a answer -d 'show what an enhanced run asks, or settle it with an option such as 3a'
complete -c aether -n "__aether_after 'aether'" -a shell -d 'open a shell, or run a command, beside a run\'s agent'
complete -c aether -n "__aether_after 'aether'" -a radar -d 'show the runs that changed the same files, and which of those would conflict'
complete -c aether -n "__aether_after 'aether'" -a mail -d 'show the mail of your runs, or of one run'
complete -c aether -n "__aether_after 'aether'" -a events -d 'show what has happened: statuses, mail and overlaps'
complete -c aether -n "__aether_after 'aether'" -a diff -d 'show what a run has changed, committed or not'
complete -c aether -n "__aether_after 'aether'" -a land -d 'merge a run\'s work into your current branch'
complete -c aether -n "__aether_after 'aether'" -a sync -d 'give a run your current branch, for its agent to merge'
complete -c aether -n "__aether_after 'aether'" -a evidence -d 'look at what was captured of runs'
complete -c aether -n "__aether_after 'aether'" -a pause -d 'freeze runs'
complete -c aether -n "__aether_after 'aether'" -a resume -d 'thaw paused runs, or start interrupted ones again'
complete -c aether -n "__aether_after 'aether'" -a protect -d 'keep mail from waking the agents of runs'
complete -c aether -n "__aether_after 'aether'" -a unprotect -d 'let mail wake the agents of runs again'
complete -c aether -n "__aether_after 'aether'" -a stop -d 'end runs, keeping their work'
complete -c aether -n "__aether_after 'aether'" -a rm -d 'remove runs that have ended; their work can still be landed'
complete -c aether -n "__aether_after 'aether'" -a mission -d 'have one agent plan an objective, start workers and merge their work'
complete -c aether -n "__aether_after 'aether'" -a assistant -d 'talk to an agent that can look at, start and steer your runs'
complete -c aether -n "__aether_after 'aether'" -a approvals -d 'list, approve and decline what your assistant asks to do'
complete -c aether -n "__aether_after 'aether'" -a exec -d 'run a model on a task, headless, and verify the result'
complete -c aether -n "__aether_after 'aether'" -a agents -d 'list the agents that aether run --agent can start, or describe one'
complete -c aether -n "__aether_after 'aether'" -a profile -d 'give your runs in this repository toolchains, caches, credentials and a setup command'
complete -c aether -n "__aether_after 'aether'" -a image -d 'manage your OCI images'
complete -c aether -n "__aether_after 'aether'" -a doctor -d 'check all that a run needs, and say how to mend each fault'
complete -c aether -n "__aether_after 'aether'" -a gc -d 'remove old runs, expire old evidence, and drop the caches that no run needs'

complete -c aether -n "__aether_after 'aether run( .*)?'" -l detach -s d -d 'print the run\'s name and return'
complete -c aether -n "__aether_after 'aether run( .*)?'" -l name -x -d 'call the run NAME, and its branch aether/NAME'
complete -c aether -n "__aether_after 'aether run( .*)?'" -l agent -x -d 'have NAME do the task: claude, codex, exec, or another that aether agents lists'
complete -c aether -n "__aether_after 'aether run( .*)?'" -l task -x -d 'give the task as TEXT, which may start with -'
complete -c aether -n "__aether_after 'aether run( .*)?'" -l mode -x -d 'MODE: standard; enhanced, where Aether talks to the agent over ACP; or background, which ends when the agent reports success or failure'
complete -c aether -n "__aether_after 'aether run( .*)?'" -l base -x -d 'start from REV'
complete -c aether -n "__aether_after 'aether run( .*)?'" -l image -x -d 'use the OCI image REF; host is this machine\'s own /usr'
complete -c aether -n "__aether_after 'aether run( .*)?'" -l mount -r -F -d 'show a host path in the run, as SRC:DST[:ro]'
complete -c aether -n "__aether_after 'aether run( .*)?'" -l env -x -d 'set a variable, as K[=V]; K alone passes on your own'
complete -c aether -n "__aether_after 'aether run( .*)?'" -l network -x -d 'MODE: outbound, none or host'
complete -c aether -n "__aether_after 'aether run( .*)?'" -l host-port -x -d 'let the run reach PORT on the host\'s loopback'
complete -c aether -n "__aether_after 'aether run( .*)?'" -l memory -x -d 'limit memory to SIZE, as in 2g'
complete -c aether -n "__aether_after 'aether run( .*)?'" -l cpus -x -d 'limit CPU time to N cores\' worth'
complete -c aether -n "__aether_after 'aether run( .*)?'" -l no-setup -d 'skip the setup command'
complete -c aether -n "__aether_after 'aether run( .*)?'" -l no-profile -d 'ignore your profile, your saved image and the repository\'s .aether.toml'
complete -c aether -n "__aether_after 'aether run( .*)?'" -l detach-key -x -d 'leave the run running when KEY is pressed'
complete -c aether -n "__aether_after 'aether run( .*)?'" -l json -d 'detach, and print the run as JSON'

complete -c aether -n "__aether_after 'aether ps( .*)?'" -l json -d 'print JSON'
complete -c aether -n "__aether_after 'aether ps( .*)?'" -l removed -d 'list instead the removed runs whose work is still kept'

complete -c aether -n "__aether_after 'aether top( .*)?'" -l detach-key -x -d 'leave the run running when KEY is pressed'

complete -c aether -n "__aether_after 'aether show( .*)?'" -l json -d 'print JSON'
complete -c aether -n "__aether_after 'aether show( .*)?'" -a '(__aether_runs)'

complete -c aether -n "__aether_after 'aether logs( .*)?'" -l follow -s f -d 'go on until the run ends'
complete -c aether -n "__aether_after 'aether logs( .*)?'" -l raw -d 'keep colours and other escape sequences'
complete -c aether -n "__aether_after 'aether logs( .*)?'" -a '(__aether_runs)'

complete -c aether -n "__aether_after 'aether attach( .*)?'" -l detach-key -x -d 'leave the run running when KEY is pressed'
complete -c aether -n "__aether_after 'aether attach( .*)?'" -a '(__aether_runs)'

complete -c aether -n "__aether_after 'aether say( .*)?'" -a '(__aether_runs)'

complete -c aether -n "__aether_after 'aether answer( .*)?'" -l json -d 'print JSON'
complete -c aether -n "__aether_after 'aether answer( .*)?'" -a '(__aether_runs)'

complete -c aether -n "__aether_after 'aether shell( .*)?'" -a '(__aether_runs)'

complete -c aether -n "__aether_after 'aether radar( .*)?'" -l json -d 'print JSON'
complete -c aether -n "__aether_after 'aether radar( .*)?'" -l all -s a -d 'include overlaps that ended in the last 10 minutes'

complete -c aether -n "__aether_after 'aether mail( .*)?'" -l json -d 'print JSON'
complete -c aether -n "__aether_after 'aether mail( .*)?'" -l limit -s n -x -d 'show the last N messages, up to 1000'
complete -c aether -n "__aether_after 'aether mail( .*)?'" -a '(__aether_runs)'

complete -c aether -n "__aether_after 'aether events( .*)?'" -l follow -s f -d 'go on showing new events'
complete -c aether -n "__aether_after 'aether events( .*)?'" -l limit -s n -x -d 'show the last N events, up to 1000'
complete -c aether -n "__aether_after 'aether events( .*)?'" -l json -d 'print each event as a line of JSON'

complete -c aether -n "__aether_after 'aether diff( .*)?'" -l stat -d 'list the files, with their added and deleted lines'
complete -c aether -n "__aether_after 'aether diff( .*)?'" -l json -d 'list the files as JSON'
complete -c aether -n "__aether_after 'aether diff( .*)?'" -a '(__aether_runs)'

complete -c aether -n "__aether_after 'aether land( .*)?'" -l test-cmd -x -d 'first run CMD on the merged tree, in a fresh container like the run\'s'
complete -c aether -n "__aether_after 'aether land( .*)?'" -l env -x -d 'set a variable for the test, as K[=V]; K alone passes on your own'
complete -c aether -n "__aether_after 'aether land( .*)?'" -l branch-only -d 'only create the branch aether/NAME'
complete -c aether -n "__aether_after 'aether land( .*)?'" -l repo -r -F -d 'use the repository at DIR, as when the run\'s own has moved'
complete -c aether -n "__aether_after 'aether land( .*)?'" -l json -d 'print JSON'
complete -c aether -n "__aether_after 'aether land( .*)?'" -a '(__aether_runs)'

complete -c aether -n "__aether_after 'aether sync( .*)?'" -l repo -r -F -d 'use the repository at DIR, as when the run\'s own has moved'
complete -c aether -n "__aether_after 'aether sync( .*)?'" -l json -d 'print JSON'
complete -c aether -n "__aether_after 'aether sync( .*)?'" -a '(__aether_runs)'

complete -c aether -n "__aether_after 'aether evidence'" -a list -d 'list the packets of your runs, or of one'
complete -c aether -n "__aether_after 'aether evidence'" -a show -d 'describe a packet'
complete -c aether -n "__aether_after 'aether evidence'" -a export -d 'write a packet, its transcript, a patch and a Git bundle as a tar archive'

complete -c aether -n "__aether_after 'aether evidence list( .*)?'" -l json -d 'print JSON'
complete -c aether -n "__aether_after 'aether evidence list( .*)?'" -a '(__aether_runs)'

complete -c aether -n "__aether_after 'aether evidence show( .*)?'" -l json -d 'print JSON'
complete -c aether -n "__aether_after 'aether evidence show( .*)?'" -l patch -s p -d 'also show its changes'
complete -c aether -n "__aether_after 'aether evidence show( .*)?'" -l max-patch -x -d 'show at most SIZE of them'
complete -c aether -n "__aether_after 'aether evidence show( .*)?'" -a '(__aether_runs)'

complete -c aether -n "__aether_after 'aether evidence export( .*)?'" -l output -s o -r -F -d 'write to FILE, which must be new; - is stdout'
complete -c aether -n "__aether_after 'aether evidence export( .*)?'" -l history -d 'put the whole history in the bundle, for a repository that lacks the run\'s base'
complete -c aether -n "__aether_after 'aether evidence export( .*)?'" -a '(__aether_runs)'

complete -c aether -n "__aether_after 'aether pause( .*)?'" -a '(__aether_runs)'

complete -c aether -n "__aether_after 'aether resume( .*)?'" -a '(__aether_runs)'

complete -c aether -n "__aether_after 'aether protect( .*)?'" -a '(__aether_runs)'

complete -c aether -n "__aether_after 'aether unprotect( .*)?'" -a '(__aether_runs)'

complete -c aether -n "__aether_after 'aether stop( .*)?'" -l timeout -x -d 'kill a run that has not ended after TIME'
complete -c aether -n "__aether_after 'aether stop( .*)?'" -a '(__aether_runs)'

complete -c aether -n "__aether_after 'aether rm( .*)?'" -l force -s f -d 'stop them first'
complete -c aether -n "__aether_after 'aether rm( .*)?'" -l discard -d 'give up their work, even if it was not captured, or they are removed already'
complete -c aether -n "__aether_after 'aether rm( .*)?'" -a '(__aether_runs)'

complete -c aether -n "__aether_after 'aether mission'" -a start -d 'start a mission\'s integrator in this repository'
complete -c aether -n "__aether_after 'aether mission'" -a show -d 'show a mission\'s questions, tasks and workers, or list your missions'
complete -c aether -n "__aether_after 'aether mission'" -a answer -d 'answer a question of the integrator\'s'
complete -c aether -n "__aether_after 'aether mission'" -a cancel -d 'end a mission and stop its runs, keeping their work'
complete -c aether -n "__aether_after 'aether mission'" -a takeover -d 'keep mail from waking workers, and their integrator from stopping them'
complete -c aether -n "__aether_after 'aether mission'" -a release -d 'give workers back to their integrator'
complete -c aether -n "__aether_after 'aether mission'" -a replace-integrator -d 'start a new integrator; the workers go on'

complete -c aether -n "__aether_after 'aether mission start( .*)?'" -l name -x -d 'call the run NAME, and its branch aether/NAME'
complete -c aether -n "__aether_after 'aether mission start( .*)?'" -l agent -x -d 'have NAME do the task: claude, codex, exec, or another that aether agents lists'
complete -c aether -n "__aether_after 'aether mission start( .*)?'" -l task -x -d 'give the task as TEXT, which may start with -'
complete -c aether -n "__aether_after 'aether mission start( .*)?'" -l mode -x -d 'MODE: standard; enhanced, where Aether talks to the agent over ACP; or background, which ends when the agent reports success or failure'
complete -c aether -n "__aether_after 'aether mission start( .*)?'" -l base -x -d 'start from REV'
complete -c aether -n "__aether_after 'aether mission start( .*)?'" -l image -x -d 'use the OCI image REF; host is this machine\'s own /usr'
complete -c aether -n "__aether_after 'aether mission start( .*)?'" -l mount -r -F -d 'show a host path in the run, as SRC:DST[:ro]'
complete -c aether -n "__aether_after 'aether mission start( .*)?'" -l env -x -d 'set a variable, as K[=V]; K alone passes on your own'
complete -c aether -n "__aether_after 'aether mission start( .*)?'" -l network -x -d 'MODE: outbound, none or host'
complete -c aether -n "__aether_after 'aether mission start( .*)?'" -l host-port -x -d 'let the run reach PORT on the host\'s loopback'
complete -c aether -n "__aether_after 'aether mission start( .*)?'" -l memory -x -d 'limit memory to SIZE, as in 2g'
complete -c aether -n "__aether_after 'aether mission start( .*)?'" -l cpus -x -d 'limit CPU time to N cores\' worth'
complete -c aether -n "__aether_after 'aether mission start( .*)?'" -l no-setup -d 'skip the setup command'
complete -c aether -n "__aether_after 'aether mission start( .*)?'" -l no-profile -d 'ignore your profile, your saved image and the repository\'s .aether.toml'
complete -c aether -n "__aether_after 'aether mission start( .*)?'" -l worker -x -d 'allow workers that are AGENT[:MODE]'
complete -c aether -n "__aether_after 'aether mission start( .*)?'" -l max-workers -x -d 'allow N workers at once'
complete -c aether -n "__aether_after 'aether mission start( .*)?'" -l json -d 'print JSON'

complete -c aether -n "__aether_after 'aether mission show( .*)?'" -l json -d 'print JSON'

complete -c aether -n "__aether_after 'aether mission answer( .*)?'" -l question -x -d 'answer the question ID'


complete -c aether -n "__aether_after 'aether mission takeover( .*)?'" -a '(__aether_runs)'

complete -c aether -n "__aether_after 'aether mission release( .*)?'" -a '(__aether_runs)'

complete -c aether -n "__aether_after 'aether mission replace-integrator( .*)?'" -l agent -x -d 'use the agent NAME'
complete -c aether -n "__aether_after 'aether mission replace-integrator( .*)?'" -l mode -x -d 'use the MODE'
complete -c aether -n "__aether_after 'aether mission replace-integrator( .*)?'" -l json -d 'print JSON'

complete -c aether -n "__aether_after 'aether assistant( .*)?'" -l detach -s d -d 'print the assistant\'s name and return'
complete -c aether -n "__aether_after 'aether assistant( .*)?'" -l agent -x -d 'use the agent NAME'
complete -c aether -n "__aether_after 'aether assistant( .*)?'" -l mode -x -d 'MODE: standard; or background, to answer the prompt and end'
complete -c aether -n "__aether_after 'aether assistant( .*)?'" -l image -x -d 'use the OCI image REF, or host'
complete -c aether -n "__aether_after 'aether assistant( .*)?'" -l json -d 'detach, and print the assistant as JSON'
complete -c aether -n "__aether_after 'aether assistant( .*)?'" -l env -x -d 'set a variable, as K[=V]; K alone passes on your own'
complete -c aether -n "__aether_after 'aether assistant( .*)?'" -l network -x -d 'MODE: outbound, none or host'
complete -c aether -n "__aether_after 'aether assistant( .*)?'" -l host-port -x -d 'let the run reach PORT on the host\'s loopback'
complete -c aether -n "__aether_after 'aether assistant( .*)?'" -l memory -x -d 'limit memory to SIZE, as in 2g'
complete -c aether -n "__aether_after 'aether assistant( .*)?'" -l cpus -x -d 'limit CPU time to N cores\' worth'
complete -c aether -n "__aether_after 'aether assistant( .*)?'" -l detach-key -x -d 'leave the run running when KEY is pressed'

complete -c aether -n "__aether_after 'aether approvals'" -a list -d 'show the calls that wait, in full'
complete -c aether -n "__aether_after 'aether approvals'" -a approve -d 'let a call go ahead'
complete -c aether -n "__aether_after 'aether approvals'" -a decline -d 'refuse a call'
complete -c aether -n "__aether_after 'aether approvals'" -a auto -d 'show or set whether later calls go ahead without asking'
complete -c aether -n "__aether_after 'aether approvals( .*)?'" -l json -d 'print JSON'

complete -c aether -n "__aether_after 'aether approvals list( .*)?'" -l json -d 'print JSON'



complete -c aether -n "__aether_after 'aether approvals auto( .*)?'" -l json -d 'print JSON'

complete -c aether -n "__aether_after 'aether exec( .*)?'" -l cwd -r -F -d 'the workspace (default: the current directory)'
complete -c aether -n "__aether_after 'aether exec( .*)?'" -l test-cmd -x -d 'shell command that must pass for exit 0'
complete -c aether -n "__aether_after 'aether exec( .*)?'" -l fix-attempts -x -d 'give the model a failed test\'s output, up to N times (default 0)'
complete -c aether -n "__aether_after 'aether exec( .*)?'" -l timeout-ms -x -d 'for the whole run, 100 to 3600000 (default 900000)'
complete -c aether -n "__aether_after 'aether exec( .*)?'" -l permission -x -d 'deny, read-only (default) or workspace-write'
complete -c aether -n "__aether_after 'aether exec( .*)?'" -l allow-tool -x -d 'read_file, repo_search (the default pair), list_directory, write_file or patch_file; repeat it to declare several'
complete -c aether -n "__aether_after 'aether exec( .*)?'" -l capability-pack -x -d 'a label that grants nothing; repeatable (default core.read.v1)'
complete -c aether -n "__aether_after 'aether exec( .*)?'" -l exec-driver -x -d 'ollama (default), openai, cloud or selftest'
complete -c aether -n "__aether_after 'aether exec( .*)?'" -l model -x -d 'required for openai and cloud'
complete -c aether -n "__aether_after 'aether exec( .*)?'" -l max-turns -x -d 'requests to a local model (default 100)'
complete -c aether -n "__aether_after 'aether exec( .*)?'" -l context-tokens -x -d 'a local model\'s context (default 32768)'
complete -c aether -n "__aether_after 'aether exec( .*)?'" -l max-uvt -x -d 'what a cloud session may spend; required for cloud'
complete -c aether -n "__aether_after 'aether exec( .*)?'" -l effort -x -d 'passed to the cloud'
complete -c aether -n "__aether_after 'aether exec( .*)?'" -l exec-protocol -x -d '1 (default), or 2 for checkpoints, pause and steer; 2 needs Git'
complete -c aether -n "__aether_after 'aether exec( .*)?'" -l authority-ttl-ms -x -d '1000 to 14400000 (default 3600000)'
complete -c aether -n "__aether_after 'aether exec( .*)?'" -l agent-definition -r -F -d 'instructions and a ceiling on authority, in the workspace'
complete -c aether -n "__aether_after 'aether exec( .*)?'" -l resume -x -d 'go on with a session that died; give the same --test-cmd'

complete -c aether -n "__aether_after 'aether agents( .*)?'" -l json -d 'print JSON'

complete -c aether -n "__aether_after 'aether profile'" -a show -d 'say what your next run would be given'
complete -c aether -n "__aether_after 'aether profile'" -a init -d 'write a profile for the Go, Node and Rust that the repository uses'
complete -c aether -n "__aether_after 'aether profile'" -a edit -d 'open your profile in $VISUAL or $EDITOR, and check it'
complete -c aether -n "__aether_after 'aether profile'" -a approve -d 'let runs have the ignored files that the repository asks for'
complete -c aether -n "__aether_after 'aether profile'" -a clean -d 'empty the caches that your runs here share'
complete -c aether -n "__aether_after 'aether profile( .*)?'" -l json -d 'print JSON'

complete -c aether -n "__aether_after 'aether profile show( .*)?'" -l json -d 'print JSON'

complete -c aether -n "__aether_after 'aether profile init( .*)?'" -l shared -d 'write .aether.toml instead'
complete -c aether -n "__aether_after 'aether profile init( .*)?'" -l print -d 'print it, and write nothing'


complete -c aether -n "__aether_after 'aether profile approve( .*)?'" -l revoke -d 'withdraw your approval'


complete -c aether -n "__aether_after 'aether image'" -a pull -d 'fetch an image from its registry'
complete -c aether -n "__aether_after 'aether image'" -a import -d 'load an image from an OCI or Docker archive; - is stdin'
complete -c aether -n "__aether_after 'aether image'" -a list -d 'list your images'
complete -c aether -n "__aether_after 'aether image'" -a rm -d 'remove images; runs that use one keep it'

complete -c aether -n "__aether_after 'aether image pull( .*)?'" -l json -d 'print JSON'
complete -c aether -n "__aether_after 'aether image pull( .*)?'" -l username -x -d 'log in as USER, with the password or token on stdin'

complete -c aether -n "__aether_after 'aether image import( .*)?'" -l json -d 'print JSON'
complete -c aether -n "__aether_after 'aether image import( .*)?'" -l name -x -d 'call the image REF'
complete -c aether -n "__aether_after 'aether image import( .*)?'" -F

complete -c aether -n "__aether_after 'aether image list( .*)?'" -l json -d 'print JSON'


complete -c aether -n "__aether_after 'aether doctor( .*)?'" -l reach -x -d 'also try URL from inside the container, with your proxy and certificates'
complete -c aether -n "__aether_after 'aether doctor( .*)?'" -l agent -x -d 'make it a fault if the agent NAME cannot be started'
complete -c aether -n "__aether_after 'aether doctor( .*)?'" -l json -d 'print JSON'

complete -c aether -n "__aether_after 'aether gc( .*)?'" -l json -d 'print JSON'
