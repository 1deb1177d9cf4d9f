{{ hubsat.satellite(ref('cost_centres_with_all_texts'), key='code', payload=['manager', 'description']) }}
