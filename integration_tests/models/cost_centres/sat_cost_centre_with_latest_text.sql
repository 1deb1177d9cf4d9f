{{ hubsat.satellite(ref('cost_centres_with_latest_text'), key='code', payload=['manager', 'description']) }}
