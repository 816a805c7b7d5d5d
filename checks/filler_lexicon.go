package checks

import "strings"

func alternatives(words string) string { return strings.Join(strings.Fields(words), "|") }

// functionWords carry no subject matter of their own.
const functionWords = `, a an the and or but of to in on at by for from with as into about up out over off is are was were be been
	it its it's this that these those them they there there's their we our us i i'm i'd me my you your do does did doesn't don't
	not no so if then than too also all any some more other others each every very just can could would will should
	have has had what what's which who how why when where`

// acts say what is done, whatever it is done to.
const acts = `rerun install uninstall delete remove drop revert rename restart regenerate format lint commit disable enable skip close copy
	encrypt decrypt hash sign compress unzip archive paginate deduplicate shuffle truncate anonymize redact escape encode decode serialize
	cache index shard pin vendor minify bundle compile parallelize inline mock stub benchmark profile tag deprecate
	print log fail export upload download publish deploy merge rebase squash push bump rotate revoke flush clear seed purge hide lock unlock
	freeze gzip memoize debounce throttle lowercase uppercase alphabetize mask strip reverse mute vacuum reindex`

// edits say that something is to change, and not into what.
const edits = `modify change update fix adjust edit revise align adapt alter amend develop ensure perform do execute extend prepare process
	repair resolve configure establish handle`

// verbs tell a title that asks for something from one that only names it.
const verbs = `run abort accept activate aggregate alert allocate allow animate annotate announce append assert assign attach authenticate await
	backfill ban batch bind block bold broadcast buffer calculate call cancel cap capitalize capture cast center centre charge chart choose cite clamp
	clone collapse combine compare compute confirm connect count crop cut declare decrement default defer define deny derive describe detect
	discard disconnect dispatch display divide double draft drain draw dump duplicate email embed emit end enforce enqueue exclude exit expire
	explain expose extract fetch filter fit flag flatten flip focus fold forbid force fork forward free fuzz generate give grant group guard halve highlight
	ignore import increase increment initialise initialize inject insert instrument interpolate introduce invalidate invert invoke join label launch
	lazy-load leave let limit link list listen load localize lower map mark measure mount multiply name nest normalise normalize notify number
	offer omit open order output override pack pad parse partition pass patch pause persist pick ping pipe place play plot point poll pool
	populate post prefetch prefix preload prepend preserve prevent prompt protect provision proxy prune pull query queue quote raise rank rate-limit read
	rebuild record redirect reduce refresh register reject release reload render reorder replace replay report request require resample
	reserve reset resize restore restrict resume retain retire retry return reuse rewrite roll round route sample sanitize save scale scan schedule
	scrape scroll search select send separate serve share shorten show shrink silence snapshot sort specify spell-check split stamp state stop store
	stream submit subscribe subtract sum summarise summarize suppress swap switch sync tabulate take teach throw time toggle tokenize track train transcode
	translate treat trigger trim try turn underline unify unwrap upsert warn watch weight widen wrap zero zip`

// emptyVerbs fit any step of a plan.
const emptyVerbs = `add adapt adjust align alter amend apply assemble begin bring build carry change check clean collect conduct configure convert coordinate
	cover craft create deliver design determine develop do document edit ensure establish execute expand extend fill find fix follow gather get hook
	implement include incorporate inspect integrate iterate keep maintain make match migrate mirror modify move organise organize perform plan
	port prepare preprocess present proceed process produce provide put remedy repair repeat resolve revise set ship solve start support test tidy tie work
	transform update upgrade use utilize validate verify visualize wire write`

// genericWords fit any task, and any request.
const genericWords = `add adding address adjust analyze analyse apply build change check clean cleanup collect complete configure
	create deal debug enhance ensure extend fill finalize finalise finish fix gather get handle implement improve
	integrate investigate iterate make modify optimize optimise polish prepare process refactor refactoring refine
	research review revise rework set setup sure take care tidy tweak update validate verify wire work works wrap write
	app application better bug bugs changes code codebase content data design details environment error errors everything
	experience feature features files final fixes functionality general handling implementation improvements information
	issue issues logic overall performance problem problems project quality remaining rest results robust solution
	structure system task tasks user
	additional basic bits cleaner core extra further good initial main minor missing needed new nicer required small
	supporting adjustments aspects cases components enhancements items modifications parts pieces tweaks updates
	adapt begin continue develop evaluate examine explore look perform proceed start correct correctly well
	clarity readability maintainability consistency efficiency reliability robustness cleanliness something`

// headings make a topic of whatever stands before them.
const headings = `changes improvements enhancements updates fixes tweaks adjustments optimizations optimisations optimization optimisation work
	considerations concerns strategy approach plan planning handling management tuning hardening polish cleanup housekeeping maintenance
	refactor refactoring rework overhaul revamp redesign review investigation research exploration issues problems matters questions
	quirks details cases situation story side aspects topics tasks items follow-up follow-ups bits pieces experience quality readiness hygiene`

// broadWords name a whole side of any project, or a part of any plan.
const broadWords = `expectations exploratory finalization sense metrics spreadsheet back closer carefully quickly cleanly safely slowly gradually
	defect defects failure failures concern matter cause causes findings outcome outcomes result conclusion conclusions
	requirements behavior behaviour material materials input output stage phase effort aspect
	module modules service services architecture infrastructure backend frontend ui ux styles styling tests testing
	coverage security scalability stability usability speed business working together sanity plumbing layout
	docs documentation comments examples sections text logging monitoring validation configuration config settings dependencies
	scaffolding boilerplate integration helper helpers utilities utils checks safeguards endpoints functions methods classes
	correctness completeness accuracy compatibility usage resilience observability tooling platform product program software
	steps step specifics particulars nuances way ways flow workflow pipeline stack layer layers area areas piece part bit
	plans idea ideas concept vision goal goals scope proposal spec specification decisions options approaches solutions
	scenario scenarios situations conditions circumstances possibilities factors elements things thing notes actions action
	numbers figures insights analysis inputs outputs info context background basics essentials fundamentals groundwork foundation foundations
	skeleton draft deliverable deliverables artifacts resources capabilities mechanism mechanisms operations
	gaps holes shortcomings weaknesses inconsistencies quirks glitches mistakes flaws feedback suggestions recommendations
	pass round sweep once-over job detail end todos warnings places spots locations
	right same elsewhere across during next last later whole entire existing current old legacy real actual common standard
	measures protections precautions controls tricks analyses flows patterns trends practices principles techniques
	cruft mess junk clutter noise hacks debt smells weight bloat slowness flakiness weirdness bottom rid points themes
	environments platforms formats types kinds variants contexts based accordingly around along down place
	failing broken met summarize summarise report reports assets compliance regulations standards stakeholders value attributes document information open flaky fast slow green ready done`

// qualities are what anything could be asked to have.
const qualities = `better nicer cleaner faster simpler prettier safer robust scalable maintainable readable reliable efficient performant resilient
	elegant intuitive user-friendly production-ready clearer smoother easier tidier smarter friendlier snappier leaner tighter stronger lighter quicker
	consistent flexible modular extensible presentable professional usable testable secure pop shine sing scale scales stand nice clean solid bulletproof`

// opinions are words of judgement: what meets one is up to whoever does the step.
const opinions = `good better great nice nicer decent fine excellent awesome perfect ideal optimal superior solid high-quality top-notch world-class
	useful helpful valuable meaningful worthwhile beneficial handy convenient practical fitting apt reasonable acceptable satisfactory tolerable
	sufficient enough ample generous modest moderate sane idiomatic timely strong smart smarter clever wise prudent judicious thoughtful careful tasteful
	elegant cleaner tidier neat neater simpler clearer smoother seamless seamlessly sleek slick polished pretty prettier beautiful attractive appealing
	pleasant pleasing delightful engaging compelling catchy punchy snappy snappier exciting fun interesting impressive impactful inviting lively
	friendly friendlier user-friendly intuitive professional modern fresh cohesive coherent holistic comprehensive thorough robust
	scalable maintainable performant production-ready industry-standard state-of-the-art cutting-edge effective effectively efficiently intelligently
	elegantly neatly wisely judiciously reasonably sufficiently optimally liberally sparingly gracefully meaningfully generally
	applicable important essential notable noteworthy significant obvious promising worth worthy
	bad ugly messy hacky clunky awkward confusing complicated fragile brittle sloppy wasteful cluttered odd weird strange tricky suspicious
	questionable problematic troublesome annoying rough wonky janky sketchy unclear unnecessary needless unneeded excessive
	seem seems seemed feel feels whichever wherever preference taste liking somewhat`

// indefinites leave open which things are meant.
const indefinites = `other others another remaining leftover outstanding more further additional extra any some several related similar
	something anything everything everywhere throughout overall general different certain multiple many numerous few couple
	affected impacted associated corresponding potential possible typical usual unusual needed desired preferred
	best major minor redundant outdated either various etc newer alternative alternatives`

// talk is about the plan and those who follow it, where a step is about the work.
const talk = `i i'm i'd i'll we we'll we're we'd our us you you'll you're your whoever somebody someone implementer executor assignee
	choose choosing pick picking selecting decide deciding decided decision decisions choice settle settling determine determining
	defer postpone punt shelve revisit reconsider discuss discussed discussion agreed described mentioned freedom judgement judgment discretion
	question approach approaches strategy way ways sort kind somewhere now yet later afterwards eventually soon someday being stage
	what whatever how however there here just really bit little lot roughly broadly vaguely basically ideally logically naturally
	want wants like likes think see know need needing come comes goes try trying might may could would should or else such`
